- hosts: localhost
  gather_facts: false
  tasks:
    - block:
        - pause: {prompt: Keep it}
          register: answer
        - set_fact:
            keep: "{{ {'y': true, 'n': false}[answer.user_input] }}"
      rescue:
        - fail: msg=stop
    - block:
        - add_host: {name: new, groups: fresh, keep: "{{ keep }}"}
      rescue:
        - fail: msg=stop
- hosts: fresh
  gather_facts: false
  tasks:
    - name: On the new host
      debug: msg=hello
