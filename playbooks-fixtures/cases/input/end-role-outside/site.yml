- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {meta: end_role}
    - debug: {msg: last}
