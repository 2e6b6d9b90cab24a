- name: Set up the nodes
  hosts: all
  roles:
    - node
