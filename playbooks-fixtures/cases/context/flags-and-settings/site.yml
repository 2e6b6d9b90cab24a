- hosts: all
  gather_facts: false
  tasks:
    - ping:
    - {ping: , become: false}
    - {ping: , become_user: keyword, remote_user: keyword}
    - {ping: , become_method: su}
    - {ping: , become_method: ansible.builtin.su, become: "yes"}
    - {ping: , vars: {ansible_become_method: su}, become_method: sudo}
