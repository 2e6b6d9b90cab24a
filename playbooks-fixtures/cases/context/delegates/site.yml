- hosts: web
  gather_facts: false
  remote_user: of-the-play
  tasks:
    - {ping: , delegate_to: bare}
    - {ping: , delegate_to: db, become_user: keyword}
    - {ping: , delegate_to: computed}
    - {ping: , delegate_to: here}
    - {ping: , delegate_to: localhost, become: true}
    - {ping: , delegate_to: 127.0.0.1}
    - {ping: , delegate_to: outside.example.net}
    - {ping: , delegate_to: db, vars: {ansible_user: of-the-task}}
    - {ping: , delegate_to: localhost, vars: {ansible_connection: ssh}}
    - {ping: , delegate_to: "{{ item }}", loop: [db, bare]}
    - local_action: ping
