- hosts: all
  gather_facts: false
  ignore_errors: true
  vars: {who: outer}
  tasks:
    - include_tasks:
        file: inner.yml
        apply: {become: true, become_user: "{{ who }}", remote_user: "{{ omit }}", environment: {WHO: "{{ who }}"}}
