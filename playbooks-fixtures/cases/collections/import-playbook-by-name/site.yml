- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: first}
- import_playbook: acme.tools.greet
