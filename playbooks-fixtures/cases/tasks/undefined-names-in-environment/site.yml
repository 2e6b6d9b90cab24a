- hosts: all
  gather_facts: false
  vars:
    path: "{{ ansible_env.PATH }}:/opt"
    other: "{{ missing }}"
  tasks:
    - setup:
      environment: {PATH: "{{ ansible_env.PATH }}"}
      ignore_errors: true
    - meta: clear_facts
    - setup:
      environment: {PATH: "{{ path }}"}
      ignore_errors: true
    - meta: clear_facts
    - setup:
      environment: {PATH: "{{ ansible_facts.env.PATH }}"}
      ignore_errors: true
    - meta: clear_facts
    - setup:
      environment: {PATH: "{{ other }}"}
      ignore_errors: true
    - ping:
      environment: {PATH: "{{ ansible_env.PATH }}"}
      ignore_errors: true
