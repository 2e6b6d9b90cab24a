- hosts: all
  gather_facts: false
  tasks:
    - ping:
    - {ping: , vars: {relay_login: "{{ missing }}"}, ignore_errors: true}
    - {ping: , vars: {ansible_winrm_port: high}, ignore_errors: true}
