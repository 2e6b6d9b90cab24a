- hosts: web1
  roles: [r]
