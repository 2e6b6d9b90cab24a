- hosts: all
  gather_facts: false
  tasks:
    - user: {name: not-the-login}
    - {ping: , port: "2300", remote_user: keyword}
    - {ping: , remote_user: "{{ omit }}"}
    - {ping: , vars: {ansible_host: "via-{{ item }}"}, loop: [a, b]}
    - set_fact: {ansible_user: later, ansible_port: 2400}
    - ping:
    - pause: {seconds: 0}
- hosts: plain
  port: 2500
  user: of-the-play
  tasks:
    - {ping: , connection: ansible.builtin.ssh}
    - {ping: , connection: local}
