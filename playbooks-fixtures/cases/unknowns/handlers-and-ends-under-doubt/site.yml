- hosts: web
  gather_facts: false
  tasks:
    - {command: x, register: c, changed_when: false}
    - {include_role: {name: r}, when: c.stdout == 'no'}
    - {debug: {}, changed_when: true, notify: [h, topic]}
    - meta: flush_handlers
    - {debug: {msg: "{{ ansible_play_role_names }}"}}
    - {include_tasks: imports.yml, when: c.stdout == 'no'}
    - {debug: {msg: "{{ rd | default('-') }}"}}
    - {include_role: {name: once, allow_duplicates: false}, when: c.stdout == 'no'}
    - {include_role: {name: once, allow_duplicates: false}}
    - {set_fact: {cached: 1, cacheable: true}, when: c.stdout == 'no'}
    - {debug: {msg: "{{ ansible_facts.cached | default('-') }}"}}
    - {set_fact: {a: 1}, run_once: true, when: c.stdout == 'no'}
    - {debug: {msg: "{{ a | default('-') }}"}}
    - {set_fact: {b: 1}, delegate_to: "{{ c.stdout }}", delegate_facts: true}
    - {debug: {msg: "{{ b | default('-') }}"}}
    - {command: x, loop: [1, 2], notify: g, changed_when: "item == 2 and c.stdout == 'no'"}
    - {add_host: {name: db1, groups: web, x: 1}, when: c.stdout == 'no'}
    - {debug: {msg: "{{ hostvars.db1.x | default('-') }} {{ groups.web }}"}}
    - {debug: {msg: "{{ hostvars.db1.group_names }}"}}
    - {meta: end_play, when: c.stdout == 'no'}
    - {set_fact: {late: 1}}
  handlers: [{name: g, debug: {}}, {name: h, debug: {msg: play}}, {listen: topic, debug: {}}]
- hosts: web
  gather_facts: false
  tasks:
    - {debug: {var: late}}
    - block:
        - {command: y, register: y}
        - {set_fact: {reached: 1}}
      rescue:
        - {set_fact: {rescued: 1}}
    - {debug: {msg: "{{ reached | default('-') }} {{ rescued | default('-') }} {{ y.rc }}"}}
    - {command: y, register: y, ignore_errors: true, notify: z}
    - {debug: {}, when: y is failed}
    - {command: y, register: y, failed_when: "y.rc > 5"}
    - {debug: {}, when: y.rc == 0}
    - {ping: {}, register: p, ignore_unreachable: true}
    - {debug: {}, when: p is unreachable}
    - {debug: {}, when: p.unreachable is defined}
    - {uri: {url: x}, register: u, ignore_errors: true}
    - {debug: {}, when: u is succeeded}
  handlers: [{name: z, debug: {}}]
