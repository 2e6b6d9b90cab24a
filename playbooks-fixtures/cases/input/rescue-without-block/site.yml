- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {rescue: [{debug: {}}]}
    - debug: {msg: last}
