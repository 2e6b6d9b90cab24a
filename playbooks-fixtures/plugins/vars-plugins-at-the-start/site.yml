- hosts: web
  gather_facts: false
  tasks:
    - debug: {msg: "{{ [level, filed, folder, beside_playbook is defined] }}"}
