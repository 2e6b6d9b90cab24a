- hosts: all
  gather_facts: false
  force_handlers: true
  tasks:
    - {debug: {msg: a}, changed_when: true, notify: h}
    - block: [{ping: {}, register: p}, {fail: {}, when: inventory_hostname == 'web2'}]
      rescue: [{debug: {msg: rescued}}]
      always: [{debug: {msg: "{{ ansible_play_hosts }}"}}]
    - {set_fact: {shared: 1}, run_once: true}
    - debug: {msg: "{{ hostvars.web1.shared | default('unset') }} {{ hostvars.web1.p.unreachable }}"}
  handlers: [{name: h, debug: {msg: h}}]
- hosts: all
  gather_facts: false
  tasks:
    - {debug: {msg: "{{ ansible_play_hosts_all }} {{ ansible_play_hosts }} {{ ansible_play_batch }}"}}
    - {fail: {}, run_once: true, ignore_errors: true}
    - block: [{fail: {}, run_once: true}]
      rescue: [{debug: {msg: "{{ ansible_failed_task.action | default('none') }}"}}]
    - debug: {msg: goes on}
- hosts: all
  gather_facts: false
  max_fail_percentage: 10
  tasks:
    - block: [{fail: {}, when: inventory_hostname == 'web2'}]
      rescue: [{debug: {msg: rescued}}]
    - debug: {msg: goes on}
    - block: [{fail: {}, when: inventory_hostname == 'web2'}, {debug: {msg: next}}]
      always: [{debug: {msg: always}}]
    - debug: {msg: stopped}
