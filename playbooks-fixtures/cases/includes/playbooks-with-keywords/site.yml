- import_playbook: "{{ which | default('sub/a') }}.yml"
  vars: {v: import, target: web}
  when: inventory_hostname != 'web2'
- import_playbook: sub/a.yml
  when: never_set is defined
- hosts: "{{ groups.web[0] }}"
  gather_facts: "{{ g | default(false) }}"
  vars: {v: 1}
  tasks: [{set_fact: {next: db1}}]
- hosts: "{{ hostvars.web1.next }}"
  gather_facts: false
  tasks: [{debug: {msg: "{{ v | default('-') }} {{ sub_group | default('-') }}"}}]
- hosts: [web1, "db*", nothing]
  gather_facts: false
  become: true
  environment: {A: b}
  tasks: [{debug: {msg: "{{ environment | default('-') }}"}}]
