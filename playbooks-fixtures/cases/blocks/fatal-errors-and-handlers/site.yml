- hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - {fail: {}, ignore_errors: true, when: inventory_hostname == 'web1'}
    - {debug: {}, changed_when: true, notify: h}
    - block: [{include_tasks: f.yml}, {debug: {msg: rest}}]
      rescue: [{debug: {msg: "{{ ansible_play_hosts }} {{ ansible_failed_task is defined }}"}}]
      always: [{debug: {msg: always}}]
    - {debug: {msg: "{{ ansible_play_hosts }}"}}
  handlers: [{name: h, debug: {}}]
- hosts: all
  gather_facts: false
  force_handlers: true
  tasks:
    - {debug: {}, changed_when: true, notify: [h, g]}
    - {fail: {}, when: inventory_hostname == 'web1'}
  post_tasks: [{debug: {}}]
  handlers: [{name: h, fail: {}}, {name: g, debug: {}}]
