- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ '/a/b' | ansible.legacy.basename }}"}
      ignore_errors: true
    - debug: {msg: "{{ '/a/b' | ansible.builtin.basename }}"}
      ignore_errors: true
    - debug: {msg: "{{ 'a' is ansible.legacy.match('a') }}"}
      ignore_errors: true
    - debug: {msg: "{{ 'a' is ansible.builtin.match('a') }}"}
      ignore_errors: true
    - debug: {msg: "{{ lookup('ansible.legacy.items', [1]) }}"}
      ignore_errors: true
    - debug: {msg: "{{ lookup('ansible.builtin.items', [1]) }}"}
      ignore_errors: true
    - debug: {msg: "{{ ['/a/b'] | map('ansible.legacy.basename') | list }}"}
      ignore_errors: true
    - debug: {msg: "{{ 'a' | ansible.legacy.upper }}"}
      ignore_errors: true
    - ansible.legacy.debug: {msg: module}
