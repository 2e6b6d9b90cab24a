- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - debug: {msg: "{{ [inventory_hostname_short, from_role | default(0)] }}"}
    - import_role: {name: r}
- hosts: h1
  gather_facts: false
  ignore_errors: true
  tasks:
    - {debug: {msg: "{{ ansible_loop }}"}, loop: [a], loop_control: {extended: true}}
    - {include_tasks: one.yml, register: included}
    - debug: {var: included}
    - {command: x, register: result, changed_when: true, failed_when: false}
    - debug: {var: result}
    - {command: x, register: result, failed_when: true}
    - debug: {msg: "{{ result.keys() | sort }}"}
    - {command: x, register: result, loop: []}
    - debug: {var: result}
    - {command: x, register: result, loop: [1], when: false}
    - debug: {var: result}
    - {fail: {}, register: result, failed_when: false}
    - debug: {msg: "{{ result.keys() | sort }}"}
    - {command: x, register: result, retries: 1, delay: 0}
    - debug: {msg: "{{ result.attempts | default(0) }}"}
    - {debug: {msg: a}, when: "'text'"}
    - {debug: {msg: a}, when: "{{ true }}"}
    - {debug: {msg: a}, when: ""}
    - {debug: {msg: a}, delegate_to: "{{ '' }}"}
    - {debug: {msg: a}, delegate_to: "{{ missing }}", when: false}
    - set_fact: {}
    - set_fact: {yes_text: "yes", "{{ 'na' ~ 'me' }}": 1}
    - debug: {var: yes_text}
    - include_vars: {dir: dir, extensions: yml}
    - include_vars: {dir: dir, ignore_files: b.yml}
    - assert: {that: "{{ 1 }} == 1", quiet: true}
    - group_by: {key: a b}
    - debug: {var: group_names}
    - debug: {msg: "{{ play_hosts is defined }}"}
