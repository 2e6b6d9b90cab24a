- name: again
  debug: {msg: "{{ round }}"}
