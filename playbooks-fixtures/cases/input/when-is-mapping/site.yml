- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {debug: {}, when: {a: b}}
    - debug: {msg: last}
