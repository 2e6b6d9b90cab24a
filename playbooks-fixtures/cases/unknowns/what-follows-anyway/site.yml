- hosts: web1
  vars:
    enabled: false
    pkgs: {Debian: [a], RedHat: [b]}
    conf: {port: 80, addr: "{{ ansible_default_ipv4.address }}"}
    users: [{name: a, home: "{{ ansible_env.HOME }}"}, {name: b, home: /b}]
  tasks:
    - {stat: {path: "{{ item }}"}, loop: [/a, /b], register: st}
    - {name: Items of results, debug: {msg: "{{ item.item }}"}, loop: "{{ st.results }}"}
    - {name: Count of results, debug: {msg: "{{ st.results | length }} {{ st.results | map(attribute='item') | join(',') }}"}}
    - {file: {path: "{{ item.item }}"}, loop: "{{ st.results }}", when: not item.stat.exists}
    - {name: And false, debug: {}, when: ansible_os_family == 'Debian' and enabled}
    - {name: Or true, debug: {}, when: ansible_os_family == 'Debian' or not enabled}
    - {name: Known member, debug: {msg: "{{ conf.port }} {{ conf.keys() | list }} {{ conf | length }}"}}
    - {name: Combined, debug: {msg: "{{ (conf | combine({'x': 1})).x }} {{ conf | dict2items | map(attribute='key') | list }}"}}
    - {name: Names, debug: {msg: "{{ item.name }}"}, loop: "{{ users }}"}
    - {name: Selected, debug: {msg: "{{ users | selectattr('name', 'eq', 'b') | map(attribute='home') | first }}"}}
    - {command: x, register: c, changed_when: false, notify: h}
    - {name: Not changed, debug: {}, when: c is changed}
    - {name: Registered, debug: {}, when: c is defined and c is not skipped and c is succeeded}
    - {name: Zero, debug: {}, when: c.rc != 0}
    - {command: x, register: d, failed_when: false}
    - {name: Not failed, debug: {}, when: d is failed}
    - {set_fact: {v: "{{ c.stdout }}", w: "{{ 'a' if c.stdout else 'b' }}", t: "{{ (c.stdout == 'x') | ternary('a', 'b') }}"}}
    - {name: Set, debug: {}, when: v is defined}
    - {name: One of two, debug: {}, when: "w in ['a', 'b'] and t != 'c'"}
    - {name: Same both ways, debug: {msg: "{{ 1 if c.stdout else 1 }}"}}
    - {name: Unused default, debug: {msg: "{{ enabled | default(c.stdout) }}"}}
    - {name: Unused branch, debug: {msg: "{{ enabled | ternary(c.stdout, 'no') }}"}}
    - {name: No items, debug: {}, loop: "{{ c.stdout_lines }}", when: enabled}
    - {name: Not a fact, debug: {}, when: my_setting is defined}
    - {name: Appended, debug: {msg: "{{ ([1] + [c.stdout]) | length }}"}}
    - {set_fact: {m: 1}, when: c.stdout == 'x'}
    - {set_fact: {m: 2}}
    - {name: Overwritten, debug: {var: m}}
    - {block: [{name: Inside false, debug: {}, when: enabled}], when: c.stdout == 'x'}
    - {name: Loop over known keys, debug: {msg: "{{ item.key }}"}, with_dict: "{{ conf }}"}
    - {name: Zipped, debug: {msg: "{{ item.0 }}"}, loop: "{{ [1, 2] | zip(users) | list }}"}
    - {name: Nested, debug: {msg: "{{ item.0.name }}"}, with_nested: ["{{ users }}", [1]]}
    - {name: With items, debug: {msg: "{{ item.name }}"}, with_items: "{{ users }}"}
    - {name: Sorted, debug: {msg: "{{ users | sort(attribute='name') | map(attribute='name') | list }}"}}
    - {name: Keyed, debug: {msg: "{{ (users | items2dict(key_name='name', value_name='home')).b }}"}}
    - {name: Other host, debug: {}, when: hostvars.db1.ansible_hostname is defined}
    - {name: Statement, debug: {msg: "{% for u in users %}{{ u.name }}{% endfor %}"}}
    - {name: Empty in, debug: {}, when: "c.stdout in []"}
    - {name: Prefix, debug: {}, when: "('a' ~ c.stdout) is string"}
    - {package: {name: "{{ pkgs[ansible_os_family] }}"}}
  handlers: [{name: h, debug: {}}]
