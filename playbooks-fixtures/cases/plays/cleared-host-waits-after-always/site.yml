- hosts: all
  gather_facts: false
  tasks:
    - block:
        - fail:
          when: inventory_hostname == 'web2'
      always:
        - debug: {msg: cleanup}
    - set_fact: {stage: missed}
    - meta: clear_host_errors
    - debug: {msg: "{{ hostvars.web1.stage | default('none') }} {{ hostvars.web2.stage | default('none') }}"}
    - set_fact: {stage: late}
