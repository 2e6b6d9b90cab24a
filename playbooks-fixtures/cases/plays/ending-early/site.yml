- hosts: all
  gather_facts: false
  tasks:
    - block:
        - {debug: {msg: a}, changed_when: true, notify: h}
        - {meta: end_host, when: inventory_hostname == 'web1'}
        - {fail: {}, when: inventory_hostname == 'web2'}
      always:
        - debug: {msg: "{{ ansible_play_hosts }} {{ ansible_play_batch }}"}
    - debug: {msg: "{{ ansible_play_hosts }}"}
    - meta: clear_host_errors
    - debug: {msg: "cleared {{ ansible_play_hosts }}"}
  handlers: [{name: h, debug: {msg: h}}]
- hosts: all
  gather_facts: false
  tasks:
    - {include_role: {name: early}}
    - debug: {msg: after}
    - block: [{fail: {}, when: inventory_hostname == 'db1'}]
      rescue: [{meta: end_host}]
    - {meta: end_play, when: inventory_hostname == 'web2'}
    - debug: {msg: still}
    - {include_tasks: end.yml, when: inventory_hostname == 'web2'}
    - debug: {msg: never}
- hosts: all
  gather_facts: false
  serial: 2
  tasks:
    - {meta: end_batch, when: inventory_hostname == 'web1'}
    - debug: {msg: batch}
