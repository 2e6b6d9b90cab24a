- hosts: all
  gather_facts: false
  tasks:
    - template: {src: connection.j2, dest: /tmp/plain}
    - template: {src: connection.j2, dest: "/tmp/{{ ansible_port | default('none') }}"}
      port: 2222
      remote_user: deploy
      become: true
    - template: {src: connection.j2, dest: /tmp/delegated}
      port: 2222
      delegate_to: web2
    - template: {src: connection.j2, dest: /tmp/local}
      port: 2222
      connection: local
    - debug: {msg: "{{ lookup('template', 'connection.j2') }}"}
      port: 2222
    - debug: {var: ansible_port}
      port: 2222
    - assert: {that: ansible_port is defined}
      port: 2222
      ignore_errors: true
    - command: probe
      port: 2222
      failed_when: ansible_port is defined
      ignore_errors: true
- hosts: all
  gather_facts: false
  port: "{{ 2000 + 200 }}"
  tasks:
    - template: {src: connection.j2, dest: "/tmp/{{ ansible_port | default('none') }}"}
