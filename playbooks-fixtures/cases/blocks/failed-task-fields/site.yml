- hosts: all
  gather_facts: false
  vars: {module: fail}
  tasks:
    - block:
        - name: Check {{ inventory_hostname }}
          fail: {msg: "no {{ inventory_hostname }}"}
      rescue:
        - debug: {msg: "{{ ansible_failed_task.name }}"}
        - debug: {msg: "{{ ansible_failed_task.action }}"}
    - block:
        - name: Second {{ inventory_hostname }}
          fail:
          when: inventory_hostname == 'web2'
      rescue:
        - debug: {msg: "{{ ansible_failed_task.name }} {{ ansible_failed_task.args }}"}
    - block:
        - name: Looped {{ inventory_hostname }}
          fail: msg=plain
          loop: [1]
      rescue:
        - debug: {msg: "{{ ansible_failed_task.name }} {{ ansible_failed_task.args }}"}
    - block:
        - name: Broken {{ inventory_hostname }}
          debug: {msg: "{{ missing }}"}
      rescue:
        - debug: {msg: "{{ ansible_failed_task.name }}"}
    - block:
        - name: Condition {{ inventory_hostname }}
          debug: {msg: plain}
          when: missing
      rescue:
        - debug: {msg: "{{ ansible_failed_task.name }} {{ ansible_failed_task.args }}"}
    - block:
        - ansible.builtin.command: echo one chdir=/tmp
          failed_when: true
      rescue:
        - debug: {msg: "[{{ ansible_failed_task.name }}] {{ ansible_failed_task.action }}"}
        - debug: {msg: "{{ ansible_failed_task.args | dictsort }}"}
    - block:
        - name: Defaults
          fail:
          module_defaults: {fail: {msg: from defaults}}
      rescue:
        - debug: {msg: "{{ ansible_failed_task.args }}"}
    - block:
        - name: Item {{ item }}
          action: "{{ module }} msg=x"
          loop: [1]
      rescue:
        - debug: {msg: "{{ ansible_failed_task.name }}"}
        - debug: {msg: "{{ ansible_failed_task.action }}"}
    - block:
        - name: Lacks {{ missing }}
          fail:
      rescue:
        - debug: {msg: "{{ ansible_failed_task.name }}"}
