- hosts: web1
  gather_facts: false
  tasks:
    - debug: {msg: first}
    - {debug: {var: a}, vars: [{a: 1}]}
    - debug: {msg: last}
