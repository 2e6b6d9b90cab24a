- hosts: all
  gather_facts: false
  force_handlers: true
  pre_tasks:
    - {debug: {}, changed_when: true, notify: [h, g]}
    - {fail: {}, when: inventory_hostname == 'web1'}
  tasks:
    - {debug: {}, changed_when: true, notify: [h, g]}
    - {include_role: {name: r}}
  post_tasks: [{debug: {msg: "{{ ansible_play_hosts }}"}}]
  handlers: [{name: h, fail: {}, when: inventory_hostname == 'web2'}, {name: g, debug: {}}]
