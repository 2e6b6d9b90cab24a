- hosts: all
  gather_facts: false
  tasks:
    - include_role: {name: absent}
      when: inventory_hostname == 'web1'
    - block:
        - include_role: {name: absent}
          when: inventory_hostname == 'web2'
      rescue:
        - debug: {msg: "{{ ansible_failed_task is defined }}"}
    - include_role: {name: absent}
      when: inventory_hostname == 'web3'
      ignore_errors: true
    - include_role: {name: present, tasks_from: absent}
      when: inventory_hostname == 'web4'
    - include_role: {name: "{{ item }}"}
      loop: [present, absent]
      when: inventory_hostname == 'web5'
    - debug: {msg: "{{ ansible_play_hosts }}"}
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ ansible_play_hosts }}"}
