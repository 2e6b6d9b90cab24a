- hosts: all
  gather_facts: false
  tasks:
    - debug: msg="{{ 'a' | doubled }}"
    - include_role: name=tools
