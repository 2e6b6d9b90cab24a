- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {debug: {}, register: my-var}
    - debug: {msg: last}
