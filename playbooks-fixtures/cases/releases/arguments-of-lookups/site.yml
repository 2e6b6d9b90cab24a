- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    nested: {a: 1}
    broken: "{{ missing }}"
  tasks:
    - debug: {msg: "{{ lookup('env', 'UNSET', default='d') }}"}
    - debug: {msg: "{{ lookup('env', 'UNSET', default=undef()) }}"}
    - debug: {msg: "{{ lookup('first_found', files=['no', 'a.txt']) | basename }}"}
    - debug: {msg: "{{ lookup('first_found', ['no'], skip=true) }}"}
    - debug: {msg: "{{ query('first_found', ['no'], errors='ignore') }}"}
    - debug: {msg: "{{ lookup('first_found', {'files': 'no b c.txt', 'skip': true}) | length > 0 }}"}
    - debug: {msg: "{{ lookup('first_found', {'files': ['no'], 'skip': true}) | type_debug }}"}
    - debug: {msg: "{{ lookup('first_found', {'files': ['a.txt']}, {'files': ['t.csv']}) | basename }}"}
    - debug: {msg: "{{ lookup('first_found', 'no,a.txt') | basename }}"}
    - debug: {msg: "{{ lookup('csvfile', 'x', file='t.csv', delimiter=',') }}"}
    - debug: {msg: "{{ lookup('csvfile', 'y file=t.csv delimiter=, keycol=1 col=0') }}"}
    - debug: {msg: "{{ query('csvfile') }}"}
    - debug: {msg: "{{ lookup('ini', 'Key', file='s.ini', section='s', allow_no_value=true) }}"}
    - debug: {msg: "{{ lookup('ini', 'key', file='s.ini', section='s', allow_no_value=true, case_sensitive=true) }}"}
    - debug: {msg: "{{ lookup('ini', 'Key', file='p.ini', section='s', interpolation=false) }}"}
    - debug: {msg: "{{ query('ini', 'no file=p.ini section=s') }}"}
    - debug: {msg: "{{ query('sequence', 'end=3', start=2) }}"}
    - debug: {msg: "{{ query('sequence', 'start=0x1 end=0x2') }}"}
    - debug: {msg: "{{ query('sequence', start=1, end=2) }}"}
    - debug: {msg: "{{ query('inventory_hostnames', 'all:!none') }}"}
    - debug: {msg: "{{ lookup('vars', 'broken', default=1) }}"}
    - debug: {msg: "{{ lookup('vars', 'nested.a', default=2) }}"}
    - debug: {msg: "{{ lookup('template', 'n.j2') }}"}
    - debug: {msg: "{{ lookup('template', 'n.j2', convert_data=false) }}"}
    - debug: {msg: "{{ lookup('template', 'c.j2', comment_start_string='<#', comment_end_string='#>') }}"}
    - debug: {msg: "{{ lookup('file', 'a.txt', rstrip=false) }}"}
    - debug: {msg: "{{ lookup('file', 'no', errors='ignore') }}"}
    - debug: {msg: "{{ lookup('config', 'DEFAULT_FORKS') }}"}
    - debug: {msg: "{{ query('varnames', '^nest') }}"}
    - debug: {msg: "{{ query('dict', nested) }}"}
    - debug: {msg: "{{ query('nested', [1], 2) }}"}
    - debug: {msg: "{{ query('fileglob', 'a.txt', 't.csv') | map('basename') | list }}"}
