- hosts: all
  gather_facts: false
  roles: [base, base]
  tasks:
    - {debug: {}, changed_when: true, notify: restart}
  handlers:
    - {name: restart, debug: {}}
