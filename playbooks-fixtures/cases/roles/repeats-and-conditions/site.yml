- hosts: web
  gather_facts: false
  pre_tasks: [{import_role: {name: base}}]
  roles:
    - {role: a, when: inventory_hostname == 'web1'}
    - b
    - {role: base, vars: {x: 1}}
    - {role: base, vars: {x: 1}}
    - {name: base}
    - {role: base, become: true}
    - {role: base, x: "{{ 1 }}"}
    - {role: base, x: 1}
    - roles/base
    - "{{ 'ba' + 'se' }}"
    - dup
    - dup
  tasks:
    - include_role: {name: a}
    - include_role: {name: b}
    - import_role: {name: b}
    - {import_role: {name: base, allow_duplicates: false}}
    - {include_role: {name: dup}, loop: [1, 2]}
