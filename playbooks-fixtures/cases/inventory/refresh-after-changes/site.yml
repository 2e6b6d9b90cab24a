- hosts: all
  gather_facts: false
  tasks:
    - group_by: {key: mixed}
    - add_host: {name: extra, groups: mixed, colour: red}
    - add_host: {name: web2, groups: mixed, colour: blue}
    - group_by: {key: base, parents: outer}
    - add_host: {name: late, groups: base}
    - debug: {msg: "{{ groups | dictsort }}"}
    - meta: refresh_inventory
    - debug: {msg: "{{ groups | dictsort }}"}
    - debug: {msg: "{{ group_names }} {{ colour | default('none') }} {{ 'extra' in hostvars }} {{ ansible_play_hosts }}"}
- hosts: mixed
  gather_facts: false
  tasks:
    - debug: {msg: "{{ ansible_play_hosts }}"}
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ ansible_play_hosts }} {{ group_names }} {{ colour | default('none') }}"}
