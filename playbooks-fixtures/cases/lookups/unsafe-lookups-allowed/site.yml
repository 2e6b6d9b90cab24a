- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - set_fact: {kept: "{{ lookup('file', 'text') }}"}
    - debug: {msg: "{{ kept }}"}
    - debug: {msg: "{{ lookup('items', ['a', 'b']) }}"}
    - {debug: {msg: "{{ item }}"}, with_file: [text]}
