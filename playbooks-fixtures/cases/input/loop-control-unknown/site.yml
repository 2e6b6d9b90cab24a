- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {debug: {}, loop: [1], loop_control: {loop_var: a-b}}
    - debug: {msg: last}
