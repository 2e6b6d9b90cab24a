- debug: {var: b}
  vars: {a: task}
