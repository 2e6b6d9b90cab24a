- hosts: web1
  gather_facts: false
  tasks:
    - {include_role: {name: r, apply: {ignore_errors: true}}, vars: {name_: a}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, port: "80", flag: "yes", l: "a,b", d: "a=1"}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, port: "x"}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, port: 1.5}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, port: null}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: null}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: [1]}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, flag: 2}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, state: yes}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, l: [a, z]}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, users: [{name: a, uid: "1"}]}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, users: [{uid: 1}]}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, users: [{name: a, extra: 1}]}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, users: [{login: a}]}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, users: [{name: a, uid: 1, system: true}]}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, users: [{name: a, shell: x}]}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, users: [{name: a, kind: key}]}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, users: [a]}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, d: [1]}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, size: "1x"}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, size: "1K", ratio: "1e3", j: {a: 1}}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: "{{ nope }}"}}
    - {import_role: {name: r}, ignore_errors: true, vars: {name_: a, port: "{{ omit }}"}}
    - {import_role: {name: r}, when: false}
    - {import_role: {name: r, tasks_from: other.yml}, ignore_errors: true}
    - {import_role: {name: r, tasks_from: other}, ignore_errors: true}
    - {validate_argument_spec: {argument_spec: {x: {type: int, required: true}}, provided_arguments: {x: 1}}, register: v}
    - debug: {msg: "{{ v.msg }}"}
    - {validate_argument_spec: {argument_spec: {x: {type: int}}, provided_arguments: {y: 1}}, ignore_errors: true}
- hosts: web1
  gather_facts: false
  ignore_errors: true
  roles:
    - {role: r, name_: a, stranger: 1}
    - {role: r, name_: b, vars: {stranger: 1}}
