- block:
    - debug: {msg: nested}
  tags: [[two]]
