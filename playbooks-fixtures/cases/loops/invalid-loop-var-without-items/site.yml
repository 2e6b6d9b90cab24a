- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - {name: Empty, debug: {msg: hello}, loop: [], loop_control: {loop_var: my-item}}
    - {name: Skipped, debug: {msg: hello}, loop: [1], loop_control: {loop_var: my-item}, when: false}
