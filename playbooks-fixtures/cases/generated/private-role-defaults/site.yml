- hosts: all
  gather_facts: false
  roles: [app]
  tasks:
    - debug: {msg: "{{ a | d('-') }} {{ b | d('-') }}"}
    - include_role: {name: extra}
    - debug: {msg: "{{ ansible_role_names | sort }}"}
