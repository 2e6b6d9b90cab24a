- hosts: all
  gather_facts: false
  tasks:
    - fail: {msg: stop}
      when: inventory_hostname == 'a'
      any_errors_fatal: "{{ false }}"
    - debug: {msg: after}
