- hosts: web
  gather_facts: false
  tasks:
    - {name: Probe, ping: {}}
    - debug: {msg: between}
    - meta: clear_host_errors
    - debug: {msg: after}
