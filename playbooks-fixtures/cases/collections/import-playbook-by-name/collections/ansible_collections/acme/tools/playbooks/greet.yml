- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: greeted}
