- hosts: all
  gather_facts: false
  tasks:
    - name: Its own result
      debug: {msg: a}
      register: own
      failed_when: inventory_hostname == 'a'
      ignore_errors: "{{ own is defined }}"
    - name: Its own fact
      set_fact: {lenient: true}
      failed_when: inventory_hostname == 'b'
      ignore_errors: "{{ lenient | default(false) }}"
    - name: Goes on
      debug: {msg: c}
