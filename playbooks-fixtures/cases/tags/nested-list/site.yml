- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: before}
    - debug: {msg: nested}
      tags: [one, [two, three]]
