- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: before}
    - debug: {msg: mapping}
      tags: [{one: two}]
