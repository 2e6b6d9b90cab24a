- hosts: all
  gather_facts: false
  tasks:
    - include_role: {name: r}
      vars: {round: 1}
    - debug: {msg: change}
      changed_when: true
      notify: again
    - include_role: {name: r}
      vars: {round: 2}
