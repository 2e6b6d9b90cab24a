- hosts: all
  gather_facts: false
  tasks:
    - setup:
      loop: [1, 2]
      when: ansible_os_family is not defined
    - package_facts:
      loop: [1, 2]
      when: ansible_facts.packages is not defined
    - service_facts:
      failed_when: ansible_facts.services is not defined
