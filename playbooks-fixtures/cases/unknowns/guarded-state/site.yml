- hosts: web1
  gather_facts: false
  vars: {n: 0, mode: a}
  tasks:
    - {command: probe, register: probe}
    - {set_fact: {mode: b}, when: probe.stdout == 'x'}
    - {name: Neither, debug: {}, when: mode == 'c'}
    - {debug: {var: mode}, when: mode == 'b'}
    - {set_fact: {n: "{{ n | int + 1 }}"}, loop: "{{ probe.stdout_lines }}"}
    - {debug: {var: n}, when: n | int > 0}
    - {include_tasks: count.yml, loop: "{{ probe.stdout_lines }}"}
    - {debug: {var: seen}}
    - block:
        - set_fact: {step: 1}
        - command: risky
        - set_fact: {step: 2}
        - {name: Inside, debug: {var: step}}
      rescue: [{debug: {var: step}}]
    - {name: Afterwards, debug: {}, when: step == 3}
    - {command: x, when: probe.stdout == 'y', register: perhaps, notify: h}
    - {debug: {}, when: perhaps is skipped}
    - {debug: {}, when: perhaps is changed}
    - {name: Never failed, debug: {}, when: perhaps is failed}
    - {include_vars: "{{ probe.stdout }}.yml"}
    - {debug: {var: from_file}}
    - {name: In no file, debug: {}, when: nowhere is defined}
    - {group_by: {key: "kind_{{ probe.stdout }}"}}
    - {name: Own group, debug: {}, when: "'web' in group_names"}
    - {meta: end_host, when: probe.stdout == 'y'}
    - debug: {msg: last}
  handlers: [{name: h, debug: {}}]
- {hosts: kind_x, gather_facts: false, tasks: [{debug: {var: of_kind}}]}
- {hosts: db, gather_facts: false, tasks: [{name: Elsewhere, debug: {}}]}
