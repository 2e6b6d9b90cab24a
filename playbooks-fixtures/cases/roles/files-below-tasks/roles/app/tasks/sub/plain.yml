- name: From a subfolder
  debug:
    msg: "{{ lookup('file', item ~ '.txt', errors='ignore') | default('missing', true) }}"
  loop: [a, b, c, d]
