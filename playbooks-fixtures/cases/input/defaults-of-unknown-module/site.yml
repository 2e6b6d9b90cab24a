- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {debug: {}, module_defaults: {nosuch: {a: 1}}}
    - debug: {msg: last}
