- hosts: all
  gather_facts: false
  serial: 3
  vars: {both: "{{ [ansible_failed_hosts, ansible_current_hosts] }}"}
  tasks:
    - block:
        - {fail: , when: inventory_hostname == 'h3'}
      rescue:
        - debug: {msg: "{{ both }}"}
    - block:
        - {fail: , when: inventory_hostname == 'h1'}
      always:
        - debug: {msg: "{{ both }}"}
    - ping:
    - debug: {msg: "{{ both }}"}
