- hosts: all
  gather_facts: false
  vars: {names: [one, two]}
  tasks:
    - debug: {msg: own}
      tags: "{{ names }}"
    - block:
        - debug: {msg: inherited}
          ignore_errors: true
      tags: "{{ names }}"
