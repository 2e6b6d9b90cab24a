- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {import_playbook: site.yml}
    - debug: {msg: last}
