- name: From tasks
  debug:
    msg: "{{ lookup('file', item ~ '.txt', errors='ignore') | default('missing', true) }}"
  loop: [a, b, c, d]

- name: Copy from tasks/files
  copy: {src: a.txt, dest: /etc/a}

- import_tasks: sub/plain.yml
- import_tasks: other/main.yml
