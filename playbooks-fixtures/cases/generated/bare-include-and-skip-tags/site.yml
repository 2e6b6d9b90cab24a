- hosts: all
  gather_facts: false
  tasks:
    - include: "{{ 'part' }}.yml"
