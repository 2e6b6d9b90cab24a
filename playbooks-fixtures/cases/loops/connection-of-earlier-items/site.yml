- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: "{{ ansible_host }} {{ ansible_user | default('none') }} {{ ansible_port | default('none') }} {{ ansible_connection }}"}
      delegate_to: "{{ item }}"
      loop: [db1, db2, db3, localhost]
    - debug: {msg: "{{ ansible_host }} {{ ansible_user | default('none') }} {{ ansible_port | default('none') }} {{ ansible_connection }}"}
      delegate_to: "{{ item }}"
      loop: [db3, db2]
      when: item != 'db3'
    - debug: {msg: "{{ ansible_host }} {{ ansible_user | default('none') }} {{ ansible_port | default('none') }} {{ ansible_connection }}"}
      remote_user: "{{ item }}"
      loop: [alice, bob]
    - debug: {msg: "{{ ansible_host }} {{ ansible_connection }}"}
      delegate_to: "{{ item }}"
      loop: [localhost, db1, db2]
    - debug: {msg: "{{ ansible_connection }}"}
      connection: local
      loop: [1, 2]
