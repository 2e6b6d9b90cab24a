- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {block: [{debug: {}}], loop: [1]}
    - debug: {msg: last}
