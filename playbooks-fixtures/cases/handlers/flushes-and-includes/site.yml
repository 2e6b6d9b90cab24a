- hosts: all
  gather_facts: false
  tasks:
    - {debug: {msg: a}, changed_when: true, notify: [second, including, once]}
    - {debug: {msg: b}, changed_when: item == 2, loop: [1, 2], notify: "item {{ item }}"}
    - block:
        - {debug: {msg: c}, changed_when: inventory_hostname == 'db1', notify: failing}
        - meta: flush_handlers
        - debug: {msg: after the flush}
      rescue:
        - debug: {msg: rescued}
    - {fail: {}, changed_when: true, ignore_errors: true, notify: first}
    - {debug: {msg: d}, changed_when: true, run_once: true, notify: item 1}
    - block: [{debug: {msg: e}, changed_when: true}]
      notify: item 2
  post_tasks:
    - debug: {msg: post}
  handlers:
    - {name: first, debug: {msg: first}}
    - {name: second, debug: {msg: second}, changed_when: true, notify: [first, third]}
    - {name: third, debug: {msg: third}}
    - {name: including, include_tasks: more.yml}
    - {name: once, debug: {msg: once}, run_once: true}
    - {name: item 1, debug: {msg: one}}
    - {name: item 2, debug: {msg: two}}
    - {name: failing, fail: {}}
    - {name: last, debug: {msg: last}}
