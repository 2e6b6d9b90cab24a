- debug: {msg: before}
- block:
    - debug: {msg: before}
    - {name: Start here, debug: {msg: start}}
    - fail:
  rescue: [{debug: {msg: rescue}}]
  always: [{debug: {msg: always}}]
