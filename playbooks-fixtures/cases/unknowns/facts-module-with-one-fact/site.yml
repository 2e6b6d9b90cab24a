- hosts: all
  gather_facts: false
  tasks:
    - ipify_facts:
    - name: Unset
      debug: msg=never
      when: colour is defined
    - name: Default
      debug: msg="{{ shape | default('round') }}"
