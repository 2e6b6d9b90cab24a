- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: before}
      tags: ["{{ ['one', 'two'] }}"]
    - include_tasks: nested.yml
    - debug: {msg: after}
