- hosts: web1
  vars:
    users: [{name: a, groups: [x, y], keys: [k1]}, {name: b, state: absent, groups: []}]
    conf: {b: {x: 1}, a: [1, 2]}
    conf__extra: {c: 1}
    ver: 1.10
  tasks:
    - debug: {msg: "{{ groups.all | map('extract', hostvars, ['ansible_default_ipv4', 'address']) | select('defined') | list }}"}
    - debug: {msg: "{{ hostvars | dict2items | selectattr('value.ansible_os_family', 'defined') | map(attribute='key') | list }}"}
    - debug: {msg: "{{ hostvars.values() | map(attribute='inventory_hostname') | reject('eq', 'localhost') | sort }}"}
    - debug: {msg: "{{ groups.web.index(inventory_hostname) + 1 }}"}
    - debug: {msg: "{{ dict(groups.web | zip(groups.web | map('regex_replace', '^(.*)$', '\\1:80'))) }}"}
    - debug: {msg: "{{ groups.web | product([':80']) | map('join') | join(',') }}"}
    - debug: {msg: "{{ lookup('vars', *(q('varnames', '^conf') | sort), wantlist=true) | combine(recursive=true) }}"}
    - debug: {msg: "{{ users | rejectattr('state', 'defined') | list + users | selectattr('state', 'defined') | rejectattr('state', 'eq', 'absent') | list }}"}
    - debug: {msg: "{{ users | map(attribute='state', default='present') | unique | list }}"}
    - debug: {msg: "{{ users | sum(attribute='groups', start=[]) }}"}
    - debug: {msg: "{{ users[0]['keys'] }} {{ users[0].get('state', 'present') }}"}
    - debug: {msg: "{{ (ansible_memtotal_mb * 0.75) | round | int }}m {{ [ansible_processor_vcpus // 2, 1] | max }}"}
    - debug: {msg: "{{ ver is version('1.9', '>') }} {{ ansible_version.full is version('2.10', '>=') }} {{ ansible_version.major }}"}
    - debug: {msg: "{% set o = [] %}{% for u in users %}{{ o.append(u.name) }}{% endfor %}{{ o }}"}
    - debug: {msg: "{% set o = {} %}{% for u in users %}{% set _ = o.update({u.name: u.groups}) %}{% endfor %}{{ o }}"}
    - debug: {msg: "{% set o = {} %}{% for u in users %}{% if o.setdefault('l', []).append(u.name) %}{% endif %}{% endfor %}{{ o | to_json }}"}
    - debug:
        msg: >-
          {%- if ansible_facts['os_family'] | lower in ['debian'] -%}
          [ {% for u in users %}"{{ u.name }}",{% endfor %} ]
          {%- endif -%}
    - debug: {msg: "{{ ansible_facts[ansible_default_ipv4.interface | replace('-', '_')].ipv4.address }} {{ vars['ansible_eth0'].mtu }}"}
    - debug: {msg: "{{ ansible_mounts | selectattr('mount', 'in', '/var/lib') | sort(attribute='mount') | last }}"}
    - debug: {msg: "{{ 60 | random(seed=inventory_hostname) }} {{ (inventory_hostname | hash('md5'))[:4] | int(base=16) }}"}
    - debug: {msg: "{{ conf.items() | map('join', '=') | list }} {{ '%s-%s' | format(*groups.web) }} {{ '{a}'.format(**conf) }}"}
    - debug: {msg: "{{ nope.a.b | d({}) | dict2items }} {{ '' | d('x', true) }} {{ (nope | d(false)) | bool }}"}
    - debug: {msg: "{{ lookup('env', 'NO_SUCH') | default('x', true) }} {{ lookup('config', 'DEFAULT_BECOME_USER') }}"}
    - debug: {msg: "{{ [inventory_file | basename, ansible_inventory_sources | length, ansible_play_name, ansible_forks, ansible_verbosity, ansible_limit | d('-'), ansible_skip_tags] }}"}
    - debug: {msg: "{{ conf | to_nice_json(indent=2) | indent(4) }}"}
    - debug: {msg: "{{ users | groupby('groups') | length }}"}
    - {command: x, register: r}
    - debug: {msg: "{{ (r.stdout | from_json).items | default('') is callable }} {{ (r.stdout | from_json)['items'] | map(attribute='n') | list }}"}
    - debug: {msg: "{{ r.stdout | regex_search('\"n\": (\\d+)', '\\1') | first | int + 1 }} {{ r.stdout.find('zz') != -1 }}"}
    - {slurp: {src: /a}, register: s}
    - debug: {msg: "{{ s.content | b64decode | trim | split('=') | last }}"}
    - {getent: {database: passwd}}
    - debug: {msg: "{{ getent_passwd.root[4] }} {{ ansible_facts.getent_passwd | list }}"}
    - {package_facts: {}}
    - {debug: {}, when: "'nginx' in ansible_facts.packages"}
