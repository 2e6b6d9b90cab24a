- hosts: all
  roles:
    - {role: r, become_user: of-role, environment: {A: role}}
  tasks:
    - {ping: , changed_when: true, notify: H}
    - {ping: , become_method: su}
    - {import_tasks: inner.yml, become_user: of-import, remote_user: of-import}
    - include_tasks: {file: inner.yml, apply: {become_user: applied, environment: {B: 1}}}
    - {include_tasks: inner.yml, vars: {ansible_become_user: parameter}}
    - {ping: , become_user: "{{ item }}", loop: [a, 7]}
