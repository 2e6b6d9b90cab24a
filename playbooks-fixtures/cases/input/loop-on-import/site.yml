- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {import_tasks: i.yml, loop: [1]}
    - debug: {msg: last}
