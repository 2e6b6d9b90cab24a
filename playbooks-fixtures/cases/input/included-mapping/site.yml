- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {include_tasks: i.yml}
    - debug: {msg: last}
