- hosts: web1
  gather_facts: false
  tasks:
    - {fail: {}, loop: [1, 2], ignore_errors: "{{ item > 0 }}"}
    - {name: Probe, ping: {data: "{{ item }}"}, loop: [a, b], ignore_unreachable: true, register: p}
    - {debug: {msg: "{{ p.unreachable | default('-') }} {{ p is failed }} {{ p.results | map(attribute='unreachable', default=false) | list }}"}}
    - {set_fact: {"{{ item.key }}": "{{ item.value }}"}, with_dict: {x: 1, y: "{{ '2' }}"}}
    - {debug: {msg: "{{ [x, y] }}"}}
    - {include_role: {name: r}, loop: [a, b], loop_control: {loop_var: outer, index_var: n, extended: true}}
    - {command: x, loop: [1, 2], register: c, changed_when: c.rc == item - 1, failed_when: false}
    - {debug: {msg: "{{ c.results | selectattr('changed') | map(attribute='item') | list }}"}}
    - block: [{fail: {}, loop: [1, 2], ignore_errors: "{{ item == 1 }}"}]
      rescue: [{debug: {msg: rescued}}]
