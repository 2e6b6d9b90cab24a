- hosts: web1
  gather_facts: false
  tasks:
    - block:
        - block: [{fail: {}, tags: a}]
          rescue: [{debug: {msg: inner}}]
          always: [{debug: {msg: always}, tags: always}]
      rescue: [{debug: {msg: outer}, tags: a}]
    - {debug: {}, changed_when: true, notify: h, tags: a}
    - meta: flush_handlers
    - {debug: {msg: after}, tags: a}
    - {meta: end_play, tags: b}
    - {import_role: {name: r}, tags: [b]}
    - {debug: {var: d}, tags: a}
  handlers: [{name: h, include_tasks: i.yml, tags: never}]
