- hosts: h1
  gather_facts: false
  ignore_errors: true
  vars:
    half: {a: 1, b: "{{ missing }}"}
    nothing: null
    words: [b, a]
  tasks:
    - debug: {msg: "{{ half is undefined }}"}
    - debug: {msg: "{{ words or half }}"}
    - debug: {msg: "[1] + {{ [2] }}"}
    - debug: {msg: "a{{ nothing if nothing is not none }}b"}
    - debug: {msg: "{{ undef(hint='set it') | default('x') }}"}
    - debug: {msg: "{{ ['a', 'A'] | difference(['a']) }}"}
    - debug: {msg: "{{ words | path_join }} {{ 'a,b' | split(',') }}"}
    - debug: {msg: "{{ ['/a/b', '/a/c'] | commonpath }} {{ 'a//b' | normpath }}"}
    - debug: {msg: "{{ 'a b' | urlencode | urldecode }}"}
    - debug: {msg: "{{ 'https://a.example' is url }} {{ 1 is truthy }}"}
    - debug: {msg: "{{ 'yes' is ansible.builtin.truthy(convert_bool=true) }}"}
    - debug: {msg: "{{ {'timedout': {'period': 1}} is timedout }}"}
    - debug: {msg: "{{ {'unreachable': true} is unreachable }}"}
    - debug: {msg: "{{ {'started': 1, 'finished': 0} is finished }}"}
    - debug: {msg: "{{ 'maybe' | bool }} {{ 2 | bool }} {{ '1' | bool }}"}
    - debug: {msg: "{{ ansible_collection_name | default('none') }} {{ play_hosts }}"}
    - {debug: {msg: "{{ ansible_loop.keys() | sort }}"}, loop: [1], loop_control: {extended: true}}
    - {set_fact: {"1st": x}}
    - {set_fact: {kept: "{{ omit }}"}}
    - debug: {msg: "{{ kept is defined }}"}
    - {command: x, args: {warn: false}}
    - {command: "x warn=false"}
    - {debug: {msg: x}, when: "1"}
    - {debug: {msg: x}, when: []}
    - {debug: {msg: x}, no_log: "{{ missing }}"}
    - {debug: {msg: x}, notify: [], changed_when: true}
    - {assert: {that: true, quiet: maybe}}
    - {include_role: {name: open, public: true}}
    - debug: {msg: "{{ of_open | default('private') }}"}
- hosts: all
  gather_facts: false
  tasks:
    - include_role: {name: twice}
      vars: {round: 1}
    - when: inventory_hostname == 'h2'
      block:
        - include_role: {name: twice}
          vars: {round: 2}
    - meta: flush_handlers
- hosts: h1
  gather_facts: false
  tasks:
    - {debug: {msg: x}, changed_when: true, notify: [topic, inner]}
  handlers:
    - {name: same, debug: {msg: first}, listen: topic}
    - {name: same, debug: {msg: second}, listen: topic}
    - block:
        - {name: inner, debug: {msg: inner}}
