- hosts: all
  gather_facts: false
  tasks:
    - {debug: {msg: change}, changed_when: true, notify: check}
  post_tasks:
    - debug: {msg: post}
  handlers:
    - {name: check, fail: {}, when: inventory_hostname == 'web3'}
- hosts: all
  gather_facts: false
  any_errors_fatal: true
  tasks:
    - {debug: {msg: change}, changed_when: true, notify: check}
  post_tasks:
    - debug: {msg: post}
  handlers:
    - {name: check, fail: {}, when: inventory_hostname == 'web4'}
- hosts: all
  gather_facts: false
  tasks:
    - {debug: {msg: change}, changed_when: true, notify: check}
    - meta: flush_handlers
    - debug: {msg: after}
  handlers:
    - {name: check, fail: {}, when: inventory_hostname == 'web1'}
