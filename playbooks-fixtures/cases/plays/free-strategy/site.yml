- hosts: all
  gather_facts: false
  strategy: free
  tasks:
    - {set_fact: {own: "{{ inventory_hostname }}"}}
    - {debug: {msg: "{{ hostvars[inventory_hostname].own }}"}, run_once: true, changed_when: true, notify: h}
    - {block: [{fail: {}, when: own == 'web1'}], rescue: [{debug: {msg: rescued}}]}
    - {include_tasks: i.yml, loop: [1, "{{ own }}"]}
    - meta: flush_handlers
    - {fail: {}, when: own == 'web2', any_errors_fatal: true}
    - {debug: {msg: "{{ ansible_play_hosts_all }}"}}
    - {meta: end_host, when: own == 'db1'}
    - debug: {}
  handlers: [{name: h, debug: {}}]
- {hosts: all, gather_facts: false, tasks: [{debug: {var: hostvars.web2.own}}]}
