- hosts: all
  gather_facts: false
  tasks:
    - {include_tasks: f.yml, when: inventory_hostname == 'web1'}
    - block: [{block: [{fail: {}, when: inventory_hostname == 'web2'}, {debug: {msg: inner}}]}, {debug: {msg: outer}}]
    - debug: {msg: between}
    - meta: clear_host_errors
    - debug: {msg: after}
