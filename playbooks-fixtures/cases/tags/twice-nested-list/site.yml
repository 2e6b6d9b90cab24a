- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: before}
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: nested}
      tags: ["{{ [['one']] }}"]
