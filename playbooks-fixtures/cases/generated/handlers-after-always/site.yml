- hosts: all
  gather_facts: false
  tasks:
    - block:
        - {fail: {}, when: inventory_hostname == 'web2'}
      always:
        - {debug: {}, changed_when: true, notify: restart}
  handlers:
    - {name: restart, debug: {}}
