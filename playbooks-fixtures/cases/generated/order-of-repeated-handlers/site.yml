- hosts: all
  gather_facts: false
  roles: [app]
  post_tasks:
    - include_role: {name: other}
    - {debug: {}, changed_when: true, notify: [own, of base]}
  handlers:
    - {name: earlier, debug: {}}
    - {name: own, debug: {}, changed_when: true, notify: earlier}
