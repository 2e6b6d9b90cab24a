- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {include_role: {name: r}}
    - debug: {msg: last}
