- hosts: "{{ target | default('db') }}"
  vars: {v: play}
  tasks: [{debug: {msg: "{{ v }} {{ sub_group }}"}, changed_when: true, notify: h}, {include_tasks: t.yml}]
  roles: [r]
  handlers: [{name: h, debug: {}}]
