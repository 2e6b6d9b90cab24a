- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: first}
- hosts: all
  gather_facts: false
  vars_files: [absent.yml]
  tasks:
    - import_tasks: more.yml
