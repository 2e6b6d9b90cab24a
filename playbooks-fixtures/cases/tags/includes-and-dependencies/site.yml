- hosts: web1
  vars: {dyn: [a], one: a}
  roles: [{role: top, tags: a}, {role: other, tags: b}]
  tasks:
    - {debug: {msg: 1}, tags: "{{ dyn }}"}
    - {debug: {msg: 2}, tags: ["{{ one }}", x]}
    - {debug: {msg: 3}, tags: "x, a"}
    - {debug: {msg: 4}, tags: [1, a, skip]}
    - {debug: {msg: 4}, tags: [1]}
    - {include_role: {name: dep, apply: {tags: a}}, tags: always}
    - {include_role: {name: top}, tags: a}
    - {block: [{include_tasks: i.yml}], tags: a}
    - {block: [{fail: {}, tags: a}], rescue: [{debug: {msg: untagged rescue}}]}
    - {debug: {msg: after}, tags: a}
- {import_playbook: o.yml, tags: a}
