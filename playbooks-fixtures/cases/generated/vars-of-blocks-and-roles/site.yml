- hosts: all
  gather_facts: false
  roles:
    - {role: app, vars: {a: keyword}}
  tasks:
    - vars: {a: outer}
      block:
        - vars: {a: inner, b: inner}
          block:
            - debug: {msg: "{{ a | d('-') }} {{ b | d('-') }}"}
    - debug: {msg: "{{ a | d('-') }} {{ b | d('-') }}"}
