- hosts: web1
  gather_facts: false
  remote_user: playuser
  port: 2200
  become_method: su
  vars: {a: play, name_of: a, ansible_become_user: "{{ a }}", me: "{{ hostvars[inventory_hostname].inv }}", lazy: "{{ item | default('none') }}"}
  vars_files: [f.yml]
  module_defaults: {debug: {msg: "{{ a }}"}}
  tasks:
    - debug: {msg: "{{ [ansible_user, ansible_port | default('-'), ansible_become | default('-'), ansible_become_method | default('-'), ansible_ssh_user, ansible_timeout | default('-'), ansible_connection, me] }}"}
    - {debug: {}, vars: {a: task}}
    - {debug: {var: a}, ignore_errors: true}
    - {debug: {msg: "{{ a }}"}, vars: {a: "{{ a }}"}, ignore_errors: true}
    - {debug: {msg: "{{ hostvars.web1.tpl }} {{ tpl }}"}}
    - {set_fact: {frozen: "{{ lazy }}"}, loop: [1]}
    - {debug: {msg: "{{ frozen }} {{ lazy }}"}}
    - {include_role: {name: r}, vars: {p: "{{ p | default('x') }}"}}
    - {include_tasks: i.yml, loop: [1], vars: {n: "{{ item }}"}}
    - {debug: {msg: "{{ vars.a }} {{ vars.lazy }} {{ e }} {{ e2 }}"}}
