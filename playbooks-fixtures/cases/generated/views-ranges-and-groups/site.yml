- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    ports: {ssh: 22, http: 80}
    users: [{name: bob, uid: 2}, {name: al, uid: 1}]
  tasks:
    - debug: {msg: "{{ ports.keys() + ['x'] }}"}
    - debug: {msg: "{{ ports.keys()[-1] }}"}
    - debug: {msg: "{{ ports.keys() | trim }}"}
    - debug: {msg: "{{ range(3) | default([]) | list }}"}
    - debug: {msg: "{{ range(3) | to_yaml }}"}
    - debug: {msg: "is {{ users | groupby('uid') }}"}
    - debug: {msg: "{{ users | pprint }}"}
    - debug: {msg: "{{ query('indexed_items', range(2)) }}"}
    - debug: {msg: "is {{ lookup('items', [1, 2] | product([0]) | list) }}"}
    - debug: {msg: "is {{ {range(2): 1} | length }}"}
    - debug: {msg: "is {{ query('nested', [], none) }}"}
