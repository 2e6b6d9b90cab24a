- hosts: all
  gather_facts: false
  serial: [2, "50%"]
  max_fail_percentage: 50
  tasks:
    - {set_fact: {first: "{{ inventory_hostname }}"}, run_once: true}
    - {command: a, run_once: true, register: once, changed_when: true, notify: h}
    - {fail: {}, when: "inventory_hostname == 'h2'"}
    - debug: {msg: "{{ [first, ansible_play_batch, ansible_play_hosts, hostvars.h6.first | default('-'), hostvars.h6.once is defined] }}"}
  handlers: [{name: h, debug: {}}]
- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - debug: {msg: "{{ [ansible_play_batch, ansible_play_hosts] }}"}
- hosts: all
  gather_facts: false
  serial: "{{ n | default(3) }}"
  max_fail_percentage: 34
  order: reverse_sorted
  tasks:
    - debug: {msg: "{{ [ansible_play_batch, ansible_play_hosts_all] }}"}
    - {fail: {}, when: "inventory_hostname == 'h5'"}
    - debug: {msg: on}
- hosts: all
  gather_facts: false
  tasks: [{debug: {msg: last}}]
