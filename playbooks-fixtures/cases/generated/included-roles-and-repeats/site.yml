- hosts: all
  gather_facts: false
  tasks:
    - include_role: {name: app}
    - include_role: {name: app}
    - import_role: {name: base, allow_duplicates: false}
    - import_role: {name: base, allow_duplicates: false}
