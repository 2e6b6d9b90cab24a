- hosts: all
  vars:
    unit: {enabled: true, probe: "http://{{ ansible_facts.hostname }}/"}
  tasks:
    - name: Enabled
      debug: msg=yes
      when: unit | is_on
