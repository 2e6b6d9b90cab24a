- hosts: all
  gather_facts: false
  tasks:
    - block:
        - name: Draw
          debug:
            msg: "{{ (1000 | random | to_uuid | upper)[:0] }}"
      rescue:
        - fail: msg=stop
