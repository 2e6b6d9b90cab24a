- {hosts: "web:&prod:!web2", gather_facts: false, tasks: [&s {debug: {msg: "{{ [v | default('-'), group_names, ansible_play_hosts, ansible_limit] }}"}}]}
- {hosts: "web[-1]:db[0:]", gather_facts: false, tasks: [*s]}
- {hosts: "*.example.com, ~^db", gather_facts: false, tasks: [*s, {debug: {msg: "{{ inventory_hostname_short }} {{ groups.all }}"}}]}
- {hosts: localhost, gather_facts: false, tasks: [*s]}
- hosts: web1
  gather_facts: false
  tasks:
    - {group_by: {key: dyn, parents: [prod2]}}
    - *s
    - {add_host: {hostname: added, group: "dyn, other", v2: "{{ '{{ raw }}' }}"}}
    - {add_host: name=web1 v=added}
    - *s
    - {debug: {msg: "{{ [hostvars.added.v, hostvars.added.hv, groups.prod2, groups.ungrouped] }}"}}
    - meta: refresh_inventory
    - *s
- {hosts: dyn, gather_facts: false, tasks: [{debug: {var: v}}]}
