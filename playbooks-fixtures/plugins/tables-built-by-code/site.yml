- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - debug: {msg: "{{ ['a/b' | basename, 'a' | nickname, 'a' is is_short, 'a/b' | dirname] }}"}
    - debug: {msg: "{{ 'a' | surname }}"}
