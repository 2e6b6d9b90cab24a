- hosts: web
  gather_facts: false
  roles: [app]
  tasks:
    - debug: {msg: "{{ [early_or_file, late_or_file, both, own, place, optional is defined] }}"}
    - debug: {msg: "{{ greeting }}"}
    - include_role: {name: extra}
