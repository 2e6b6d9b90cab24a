- block:
    - {meta: end_role, when: inventory_hostname == 'web1'}
    - debug: {msg: inside}
  always: [{debug: {msg: always}}]
- debug: {msg: rest}
