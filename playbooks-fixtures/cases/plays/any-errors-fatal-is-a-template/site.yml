- hosts: first
  gather_facts: false
  tasks:
    - fail: {msg: stop}
      when: inventory_hostname == 'a'
      any_errors_fatal: true
      ignore_errors: "{{ false }}"
    - debug: {msg: after a failure that is not ignored}

- hosts: second
  gather_facts: false
  tasks:
    - fail: {msg: stop}
      when: inventory_hostname == 'c'
      any_errors_fatal: "{{ false }}"
    - debug: {msg: after a failure that is not fatal}
