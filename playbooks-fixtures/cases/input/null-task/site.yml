- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - 
    - debug: {msg: last}
