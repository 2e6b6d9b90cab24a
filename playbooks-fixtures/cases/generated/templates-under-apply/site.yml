- hosts: all
  gather_facts: false
  vars: {a: play}
  tasks:
    - include_tasks: {file: part.yml, apply: {vars: {b: "{{ a }}"}}}
    - include_role: {name: app, apply: {vars: {b: "{{ a }}"}}}
