- hosts: h1
  gather_facts: false
  ignore_errors: true
  tasks:
    - {name: in ssh arguments, debug: {msg: x}, vars: {ansible_ssh_common_args: "{{ missing }}"}}
    - {name: outranked, debug: {msg: x}, vars: {ansible_user: "{{ missing }}", ansible_ssh_user: ok}}
    - {name: outranking, debug: {msg: x}, vars: {ansible_user: ok, ansible_ssh_user: "{{ missing }}"}}
    - {name: reads the address, debug: {msg: x}, vars: {ansible_ssh_extra_args: "{{ ansible_host }}"}}
    - {name: plugin option reads the address, debug: {msg: x}, vars: {ansible_control_path: "{{ ansible_host }}"}}
    - {name: become password, debug: {msg: x}, vars: {ansible_become_pass: "{{ missing }}"}}
    - {name: sudo password, debug: {msg: x}, vars: {ansible_sudo_pass: "{{ missing }}"}}
    - {name: port, debug: {msg: x}, vars: {ansible_port: abc}}
    - {name: empty port, debug: {msg: x}, vars: {ansible_port: ""}}
    - {name: fraction, debug: {msg: x}, vars: {ansible_port: 22.5}}
    - {name: retries, debug: {msg: x}, vars: {ansible_ssh_retries: often}}
    - {name: timeout, debug: {msg: x}, vars: {ansible_timeout: long}}
    - {name: pipelining, debug: {msg: x}, vars: {ansible_pipelining: perhaps}}
    - {name: host keys, debug: {msg: x}, vars: {ansible_host_key_checking: perhaps}}
    - {name: list, debug: {msg: x}, vars: {ansible_ssh_args: [a]}}
    - {name: user list, debug: {msg: x}, vars: {ansible_user: [a]}}
    - {name: transfer, debug: {msg: x}, vars: {ansible_ssh_transfer_method: carrier}}
    - {name: shell, debug: {msg: x}, vars: {ansible_shell_type: bsh}}
    - {name: shell csh, debug: {msg: x}, vars: {ansible_shell_type: powershell}}
    - {name: tmp, debug: {msg: x}, vars: {ansible_remote_tmp: "{{ missing }}"}}
    - {name: connection, debug: {msg: x}, vars: {ansible_connection: shh}}
    - {name: smart, debug: {msg: x}, vars: {ansible_connection: smart}}
    - {name: paramiko, debug: {msg: x}, vars: {ansible_connection: paramiko}}
    - {name: qualified, debug: {msg: x}, vars: {ansible_connection: ansible.builtin.shh}}
    - {name: method, debug: {msg: x}, vars: {ansible_become_method: sudoo}}
    - {name: interpreter, debug: {msg: x}, vars: {ansible_python_interpreter: "{{ missing }}"}}
    - {name: omitted, debug: {msg: x}, vars: {ansible_ssh_args: "{{ omit }}"}}
    - {name: network, debug: {msg: x}, vars: {ansible_network_os: "{{ missing }}"}}
- hosts: h1
  gather_facts: false
  ignore_errors: true
  connection: local
  become: true
  tasks:
    - {name: in ssh arguments, debug: {msg: x}, vars: {ansible_ssh_common_args: "{{ missing }}"}}
    - {name: outranked, debug: {msg: x}, vars: {ansible_user: "{{ missing }}", ansible_ssh_user: ok}}
    - {name: outranking, debug: {msg: x}, vars: {ansible_user: ok, ansible_ssh_user: "{{ missing }}"}}
    - {name: reads the address, debug: {msg: x}, vars: {ansible_ssh_extra_args: "{{ ansible_host }}"}}
    - {name: plugin option reads the address, debug: {msg: x}, vars: {ansible_control_path: "{{ ansible_host }}"}}
    - {name: become password, debug: {msg: x}, vars: {ansible_become_pass: "{{ missing }}"}}
    - {name: sudo password, debug: {msg: x}, vars: {ansible_sudo_pass: "{{ missing }}"}}
    - {name: port, debug: {msg: x}, vars: {ansible_port: abc}}
    - {name: empty port, debug: {msg: x}, vars: {ansible_port: ""}}
    - {name: fraction, debug: {msg: x}, vars: {ansible_port: 22.5}}
    - {name: retries, debug: {msg: x}, vars: {ansible_ssh_retries: often}}
    - {name: timeout, debug: {msg: x}, vars: {ansible_timeout: long}}
    - {name: pipelining, debug: {msg: x}, vars: {ansible_pipelining: perhaps}}
    - {name: host keys, debug: {msg: x}, vars: {ansible_host_key_checking: perhaps}}
    - {name: list, debug: {msg: x}, vars: {ansible_ssh_args: [a]}}
    - {name: user list, debug: {msg: x}, vars: {ansible_user: [a]}}
    - {name: transfer, debug: {msg: x}, vars: {ansible_ssh_transfer_method: carrier}}
    - {name: shell, debug: {msg: x}, vars: {ansible_shell_type: bsh}}
    - {name: shell csh, debug: {msg: x}, vars: {ansible_shell_type: powershell}}
    - {name: tmp, debug: {msg: x}, vars: {ansible_remote_tmp: "{{ missing }}"}}
    - {name: connection, debug: {msg: x}, vars: {ansible_connection: shh}}
    - {name: smart, debug: {msg: x}, vars: {ansible_connection: smart}}
    - {name: paramiko, debug: {msg: x}, vars: {ansible_connection: paramiko}}
    - {name: qualified, debug: {msg: x}, vars: {ansible_connection: ansible.builtin.shh}}
    - {name: method, debug: {msg: x}, vars: {ansible_become_method: sudoo}}
    - {name: interpreter, debug: {msg: x}, vars: {ansible_python_interpreter: "{{ missing }}"}}
    - {name: omitted, debug: {msg: x}, vars: {ansible_ssh_args: "{{ omit }}"}}
    - {name: network, debug: {msg: x}, vars: {ansible_network_os: "{{ missing }}"}}
- hosts: h1
  gather_facts: false
  ignore_errors: true
  tasks:
    - {name: in ssh arguments, debug: {msg: x}, delegate_to: localhost, vars: {ansible_ssh_common_args: "{{ missing }}"}}
    - {name: outranked, debug: {msg: x}, delegate_to: localhost, vars: {ansible_user: "{{ missing }}", ansible_ssh_user: ok}}
    - {name: outranking, debug: {msg: x}, delegate_to: localhost, vars: {ansible_user: ok, ansible_ssh_user: "{{ missing }}"}}
    - {name: reads the address, debug: {msg: x}, delegate_to: localhost, vars: {ansible_ssh_extra_args: "{{ ansible_host }}"}}
    - {name: plugin option reads the address, debug: {msg: x}, delegate_to: localhost, vars: {ansible_control_path: "{{ ansible_host }}"}}
    - {name: become password, debug: {msg: x}, delegate_to: localhost, vars: {ansible_become_pass: "{{ missing }}"}}
    - {name: sudo password, debug: {msg: x}, delegate_to: localhost, vars: {ansible_sudo_pass: "{{ missing }}"}}
    - {name: port, debug: {msg: x}, delegate_to: localhost, vars: {ansible_port: abc}}
    - {name: empty port, debug: {msg: x}, delegate_to: localhost, vars: {ansible_port: ""}}
    - {name: fraction, debug: {msg: x}, delegate_to: localhost, vars: {ansible_port: 22.5}}
    - {name: retries, debug: {msg: x}, delegate_to: localhost, vars: {ansible_ssh_retries: often}}
    - {name: timeout, debug: {msg: x}, delegate_to: localhost, vars: {ansible_timeout: long}}
    - {name: pipelining, debug: {msg: x}, delegate_to: localhost, vars: {ansible_pipelining: perhaps}}
    - {name: host keys, debug: {msg: x}, delegate_to: localhost, vars: {ansible_host_key_checking: perhaps}}
    - {name: list, debug: {msg: x}, delegate_to: localhost, vars: {ansible_ssh_args: [a]}}
    - {name: user list, debug: {msg: x}, delegate_to: localhost, vars: {ansible_user: [a]}}
    - {name: transfer, debug: {msg: x}, delegate_to: localhost, vars: {ansible_ssh_transfer_method: carrier}}
    - {name: shell, debug: {msg: x}, delegate_to: localhost, vars: {ansible_shell_type: bsh}}
    - {name: shell csh, debug: {msg: x}, delegate_to: localhost, vars: {ansible_shell_type: powershell}}
    - {name: tmp, debug: {msg: x}, delegate_to: localhost, vars: {ansible_remote_tmp: "{{ missing }}"}}
    - {name: connection, debug: {msg: x}, delegate_to: localhost, vars: {ansible_connection: shh}}
    - {name: smart, debug: {msg: x}, delegate_to: localhost, vars: {ansible_connection: smart}}
    - {name: paramiko, debug: {msg: x}, delegate_to: localhost, vars: {ansible_connection: paramiko}}
    - {name: qualified, debug: {msg: x}, delegate_to: localhost, vars: {ansible_connection: ansible.builtin.shh}}
    - {name: method, debug: {msg: x}, delegate_to: localhost, vars: {ansible_become_method: sudoo}}
    - {name: interpreter, debug: {msg: x}, delegate_to: localhost, vars: {ansible_python_interpreter: "{{ missing }}"}}
    - {name: omitted, debug: {msg: x}, delegate_to: localhost, vars: {ansible_ssh_args: "{{ omit }}"}}
    - {name: network, debug: {msg: x}, delegate_to: localhost, vars: {ansible_network_os: "{{ missing }}"}}
- hosts: h1
  gather_facts: false
  ignore_errors: true
  tasks:
    - {name: skipped, debug: {msg: x}, when: false, vars: {ansible_port: abc}}
    - {name: keyword, debug: {msg: x}, connection: shh}
    - {name: method, debug: {msg: x}, become_method: sudoo}
    - {name: used method, debug: {msg: x}, become: true, become_method: sudoo}
    - {name: item, debug: {msg: x}, delegate_to: h2, vars: {ansible_user: "{{ item }}"}, loop: [a]}
    - {include_tasks: empty.yml, vars: {ansible_connection: shh}}
    - {include_tasks: empty.yml, vars: {ansible_user: "{{ missing }}"}}
