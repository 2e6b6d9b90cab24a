- name: From a subfolder with a main.yml
  debug:
    msg: "{{ lookup('file', item ~ '.txt', errors='ignore') | default('missing', true) }}"
  loop: [a, b, c, d]
