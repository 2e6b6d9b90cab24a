- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    prefix: "{{ '' if ansible_version.minor == 9 else 'ansible.utils.' }}"
  tasks:
    - debug: {msg: "{{ ['nope'] | map(prefix ~ 'hwaddr') | list }}"}
    - debug: {msg: "{{ ['10.0.0.2/30'] | map(prefix ~ 'nthhost', 1) | list }}"}
    - debug: {msg: "{{ ['nope'] | map(prefix ~ 'network_in_network', '10.0.0.1') | list }}"}
    - debug: {msg: "{{ '10.0.0.2/30' | ipaddr(0) }}"}
    - debug: {msg: "{{ [] | ipaddr('next_usable') }}"}
