- hosts: web
  tasks: [{debug: {msg: first play}}, {debug: {msg: always}, tags: always}]
- hosts: web
  pre_tasks: [{debug: {msg: pre}}]
  roles: [a, {role: r, tags: t}, a]
  tasks: [{debug: {msg: task}, tags: "t,u"}, {debug: {msg: "{{ ansible_run_tags | sort }}"}, tags: [t]}, {debug: {}, tags: [never, t]}]
- hosts: db
  tags: t
  tasks: [{debug: {msg: third}}]
