- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    tls: false
    flag: "{{ '--tls' if tls }}"
  tasks:
    - debug: {msg: "{{ 'a' if tls }}"}
    - debug: {msg: "x{{ 'a' if tls }}"}
    - debug: {msg: "x{{ flag }}"}
    - debug: {msg: "{{ ('a' if tls) | default('d') }}"}
    - debug: {msg: "{{ 'a' if tls }}{{ 'b' if tls }}"}
