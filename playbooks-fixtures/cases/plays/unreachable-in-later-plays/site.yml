- hosts: all
  gather_facts: false
  serial: 3
  tasks:
    - ping:
    - fail:
      when: inventory_hostname == 'web3'
    - debug: {msg: "{{ ansible_play_hosts }} {{ ansible_play_batch }} {{ ansible_play_hosts_all }}"}
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ ansible_play_hosts }} {{ ansible_play_batch }} {{ ansible_play_hosts_all }}"}
- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - debug: {msg: "{{ ansible_play_hosts }} {{ ansible_play_batch }} {{ ansible_play_hosts_all }}"}
