- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {a: fact}
    - include_role: {name: app}
