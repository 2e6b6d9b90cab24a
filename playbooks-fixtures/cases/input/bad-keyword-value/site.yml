- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {debug: {}, become: perhaps}
    - debug: {msg: last}
