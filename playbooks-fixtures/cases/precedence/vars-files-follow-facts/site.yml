- hosts: web
  gather_facts: false
  vars: {stage: one}
  vars_files:
    - "{{ stage }}.yml"
    - ["{{ ansible_os_family | default('x') }}.yml", "default.yml"]
    - "{{ later }}.yml"
    - "{{ chained }}.yml"
  tasks:
    - &show {debug: {msg: "{{ [s, o, l | default('-'), c] }}"}}
    - {set_fact: {stage: two}, when: inventory_hostname == 'web1'}
    - *show
    - setup:
    - *show
    - set_fact: {later: late}
    - *show
    - include_vars: iv.yml
    - *show
    - group_by: {key: grouped}
    - *show
