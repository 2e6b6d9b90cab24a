- hosts: web1
  vars:
    l: [a, "{{ ansible_hostname }}"]
    d: {k: "{{ ansible_hostname }}", o: "{{ ansible_lsb | default(omit) }}", m: "{{ ansible_lsb }}"}
    e: {k: "{{ ansible_hostname }}"}
    t: "x-{{ ansible_hostname }}"
    u: "{{ ansible_lsb }}"
    w: {m: "{{ ansible_lsb }}", k: 1}
  tasks:
    - {debug: {msg: "{{ l | unique | length }}"}}
    - {debug: {msg: "{{ l | sort | first }}"}}
    - {name: In, debug: {}, when: "'a' in l"}
    - {debug: {}, when: "'b' in l"}
    - {debug: {msg: "{{ l | reject('eq', 'a') | list | length }}"}}
    - {debug: {msg: "{{ l | difference(['a']) | length }}"}}
    - {debug: {var: item}, with_items: "{{ [1, ansible_interfaces] }}"}
    - {debug: {msg: "{{ [1, ansible_interfaces] | flatten | length }}"}}
    - {debug: {msg: "{{ e | combine(ansible_env) }}"}}
    - {debug: {msg: "{{ ({'k': 1} | combine(ansible_env)).k }}"}}
    - {name: Later wins, debug: {msg: "{{ (ansible_env | combine({'k': 1})).k }}"}}
    - {debug: {msg: "{{ {ansible_hostname: 1, 'a': 2} | length }}"}}
    - {debug: {}, when: u is defined}
    - {debug: {var: "(w)"}}
    - {set_fact: {o: "{{ ansible_lsb | default(omit) }}", k: 1}}
    - {debug: {}, when: o is defined}
    - {set_fact: {p: {o: "{{ ansible_lsb | default(omit) }}"}}}
    - {debug: {msg: "{{ p | length }}"}}
    - {file: {path: /a, mode: "{{ ansible_lsb | default(omit) }}"}}
    - {name: Prefix, debug: {}, when: t == 'y'}
    - {debug: {}, when: t | length > 3}
    - {set_fact: {s: "{{ ansible_fqdn }}"}}
    - {debug: {msg: "{{ s is string }}"}}
    - {debug: {msg: "{% for x in ansible_interfaces %}{% set y = x %}{% endfor %}{{ y | default('-') }}"}}
    - {debug: {msg: "{% set ns = namespace(n=0) %}{% for x in ansible_interfaces %}{% set ns.n = ns.n + 1 %}{% endfor %}{{ ns.n }}"}}
    - {debug: {msg: "{% set o = [] %}{% if ansible_hostname == 'a' %}{% set _ = o.append(1) %}{% endif %}{{ o | length }}"}}
    - {debug: {msg: "{{ ansible_facts | length }} "}}
    - {debug: {}, when: "'ansible_hostname' in hostvars[inventory_hostname]"}
    - {debug: {msg: "{{ q('varnames', '^ansible_hostn') | sort }}"}}
    - {debug: {}, when: ansible_local.a is defined}
    - {debug: {}, when: facter_x is defined}
    - {debug: {msg: "{{ lookup('vars', 'ansible_' ~ 'hostname', default='-') }}"}}
    - {debug: {var: item}, loop: [1, 2], loop_control: {break_when: ansible_hostname == 'a'}}
