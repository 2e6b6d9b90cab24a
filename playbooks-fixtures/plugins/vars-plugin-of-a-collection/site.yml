- hosts: web
  gather_facts: false
  tasks:
    - debug: {msg: "{{ [rack, ports, raw, other is defined] }}"}
