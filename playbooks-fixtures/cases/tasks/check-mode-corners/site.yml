- hosts: web1
  gather_facts: false
  tasks:
    - {command: a, register: r, changed_when: true, notify: h}
    - debug: {msg: "{{ [r is skipped, r is changed, r.rc, r.stdout_lines, r is failed] }}"}
    - {command: a, register: r, check_mode: false}
    - {debug: {msg: "{{ [ansible_check_mode, r is skipped, ansible_diff_mode] }}"}, check_mode: false}
    - {shell: a, register: r, failed_when: r.rc == 0, ignore_errors: true}
    - {shell: a, register: r, until: r.rc == 1, retries: 1, delay: 0, ignore_errors: true}
    - {raw: a, register: r}
    - debug: {msg: "{{ r.rc | default('-') }}"}
    - {command: "a {{ item }}", loop: [1, 2], register: r}
    - debug: {msg: "{{ [r is skipped, r.results | map(attribute='rc') | list] }}"}
    - {command: a creates=/x}
    - {command: a, check_mode: "{{ not ansible_check_mode }}"}
    - {block: [{command: a}, {command: a, check_mode: true}], check_mode: false}
    - {add_host: {name: x}}
    - {group_by: {key: y}}
    - {debug: {msg: "{{ groups.all }} {{ group_names }}"}}
    - {fail: {}, ignore_errors: "{{ ansible_check_mode }}"}
    - {command: a, async: 10, poll: 0, ignore_errors: true}
    - {pause: {seconds: 0}}
  handlers: [{name: h, debug: {}}]
