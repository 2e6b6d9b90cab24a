- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ query('varnames', '^ansible_(ssh_)?(host|user|port|connection|timeout|pipelining|shell_executable|module_compression)$') | sort }}"}
    - debug: {msg: "{{ query('varnames', '^ansible_(ssh_)?(host|user|port|connection|timeout|pipelining|shell_executable|module_compression)$') | sort }}"}
      remote_user: deploy
      port: 2222
    - debug: {msg: "{{ item }}"}
      loop: "{{ query('varnames', '^ansible_(ssh_)?(host|user|port|connection|timeout|pipelining|shell_executable|module_compression)$') | sort }}"
    - debug: {msg: "{{ 'ansible_host' in vars }} {{ 'ansible_host' in hostvars[inventory_hostname] }} {{ lookup('vars', 'ansible_host') }}"}
    - template: {src: names.j2, dest: /tmp/names}
