- hosts: all
  gather_facts: false
  tasks:
    - block:
        - ping:
        - meta: clear_host_errors
        - fail:
          when: inventory_hostname != 'web1'
        - debug: {msg: rest}
      rescue:
        - set_fact: {rescued: true}
      always:
        - debug: {msg: "{{ hostvars.web3.rescued | default(false) }}"}
    - debug: {msg: once}
      run_once: true
