- hosts: all
  gather_facts: false
  tasks:
    - rack:
    - debug: {msg: "{{ rack }}"}
    - name: Only if it is set
      debug: {msg: set}
      when: colour is defined
    - survey:
    - debug: {msg: "{{ colour }}"}
