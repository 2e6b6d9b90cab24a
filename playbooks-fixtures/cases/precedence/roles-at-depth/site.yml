- hosts: web1
  gather_facts: false
  vars: {p: play}
  pre_tasks:
    - &show {debug: {msg: "{% for n in 'abcdefgp' %}{{ n }}={{ lookup('vars', n, default='-') }} {% endfor %}"}}
    - set_fact: {f: fact}
  roles:
    - {role: outer, a: param, f: param, vars: {b: keyword, g: keyword}}
    - {role: other}
  tasks:
    - *show
    - {import_role: {name: inner}, vars: {c: import, f: import}}
    - *show
    - {include_role: {name: outer}, vars: {a: include, f: include, e: include}}
    - {include_role: {name: inner, defaults_from: alt, vars_from: alt, public: true}}
    - *show
    - debug: {msg: "{{ [role_names, ansible_role_names, ansible_dependent_role_names, ansible_play_role_names] | map('sort') | list }}"}
  handlers:
    - {name: play handler, debug: {msg: "{{ a }} {{ e }}"}}
