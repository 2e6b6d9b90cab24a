- hosts: all
  tasks:
    - name: Tolerated
      assert: {that: "ansible_os_family == 'RedHat'"}
      ignore_errors: true
    - name: Before
      debug: {msg: "{{ ansible_play_hosts }}"}
    - name: Refuse
      fail:
      when: ansible_os_family == 'Debian' and inventory_hostname == 'a'
    - name: After
      debug: {msg: "{{ ansible_play_hosts }} {{ ansible_play_batch }}"}
    - name: Everyone
      debug: {msg: "{{ ansible_play_hosts_all }}"}
- hosts: all
  gather_facts: false
  tasks:
    - name: In the next play
      debug: {msg: "{{ ansible_play_hosts }}"}
