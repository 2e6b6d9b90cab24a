- hosts: web1
  vars: {d: {play: 1, n: {play: 1}}, t: "{{ {'x': 1} }}", r: {play: 1}}
  vars_files: [f.yml]
  roles: [{role: r, d: {param: 1}}]
  tasks:
    - set_fact: {d: {fact1: 1}}
    - set_fact: {d: {fact2: 1}}
    - include_vars: i.yml
    - include_vars: {file: f.yml, name: d}
    - {debug: {var: d}, vars: {d: {task: 1}}}
    - debug: {var: hostvars.web1.d}
    - {debug: {var: t}, vars: {t: {y: 1}}}
    - {command: a, register: r}
    - {command: a, register: r, when: false}
    - debug: {msg: "{{ r.keys() | sort }}"}
    - {set_fact: {l: "{{ {item: 1} }}"}, loop: [a, b]}
    - debug: {var: l}
    - {add_host: {name: web1, d: {added: 1}}}
    - debug: {var: d.added}
    - {debug: {var: item}, loop: [{a: 1}, {b: 1}], vars: {item: {z: 1}}}
    - {include_tasks: inc.yml, vars: {d: {include: 1}}}
    - debug: {var: ansible_local}
