- hosts: web1
  gather_facts: false
  ignore_errors: true
  tasks:
    - ping:
      when: ansible_connection == 'ssh'
    - ping:
      when: ansible_connection == 'ssh'
      delegate_to: db1
    - ping:
      when: ansible_connection == 'ssh'
      delegate_to: localhost
    - ping:
      when: ansible_connection == 'ssh'
      remote_user: deploy
    - ping:
      when: ansible_host == 'web1'
    - ping:
      when: ansible_host == 'web1'
      delegate_to: db1
    - ping:
      when: ansible_host == 'web1'
      delegate_to: localhost
    - ping:
      when: ansible_host == 'web1'
      remote_user: deploy
    - ping:
      when: ansible_user is defined
    - ping:
      when: ansible_user is defined
      delegate_to: db1
    - ping:
      when: ansible_user is defined
      delegate_to: localhost
    - ping:
      when: ansible_user is defined
      remote_user: deploy
    - ping:
      when: ansible_port is defined
    - ping:
      when: ansible_port is defined
      delegate_to: db1
    - ping:
      when: ansible_port is defined
      delegate_to: localhost
    - ping:
      when: ansible_port is defined
      remote_user: deploy
