- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    a: [1]
    b: [2]
    n: 5
    nothing: null
    broken: "{{ missing }}"
    holder: {good: 1, bad: "{{ missing }}"}
    failing: "{{ 1 / 0 }}"
    json: '{"a": 1}'
  tasks:
    - debug: {msg: "{{ a }} + {{ b }}"}
    - debug: {msg: "{{ a }} * 2"}
    - debug: {msg: "[{{ n }} - 1, {{ n }} / 2]"}
    - debug: {msg: "[{{ n }} > 1]"}
    - debug: {msg: "[+{{ n }}]"}
    - debug: {msg: "{{ a }} + 'x'"}
    - debug: {msg: "{{ a }}, {{ b }}"}
    - debug: {msg: "{{ n }} + {{ n }}"}
    - debug: {msg: "{{ n or missing }}"}
    - debug: {msg: "{{ n or broken }}"}
    - debug: {msg: "{{ broken | default(3) }}"}
    - debug: {msg: "{{ broken is defined }}"}
    - debug: {msg: "{{ holder.good }}"}
    - debug: {msg: "{{ holder is defined }}"}
    - debug: {msg: "{{ holder.bad | default(4) }}"}
    - debug: {msg: "{{ n if true else failing }}"}
    - debug: {msg: "{{ [missing] }}"}
    - debug: {msg: "{{ {'k': missing} }}"}
    - debug: {msg: "{{ [missing] | length }}"}
    - debug: {msg: "{{ a | to_json }}"}
    - debug: {msg: "{{ a | string }}"}
    - debug: {msg: "{{ a | to_json | trim }}"}
    - debug: {msg: "{{ a | to_json }}{{ '' }}"}
    - debug: {msg: "{{ a | string }} {{ b }}"}
    - debug: {msg: "{{ json }}"}
    - debug: {msg: "{{ json | string }}"}
    - debug: {msg: "{% set x = a | to_json %}{{ x }}"}
    - debug: {msg: "{% set x %}{{ a }}{% endset %}{{ x | type_debug }}"}
    - debug: {msg: "{% macro m() %}{{ a }}{% endmacro %}{{ m() | type_debug }}"}
    - debug: {msg: "{{ nothing }}"}
    - debug: {msg: "x{{ nothing }}"}
    - debug: {msg: "{{ n + 1 }}"}
    - debug: {msg: "{{ range(2) }}"}
    - debug: {msg: "{{ a | map('string') }}"}
    - debug: {msg: "{{ {'k': 1}.keys() }}"}
    - debug: {msg: "{% if false %}{{ 1 | nonesuch }}{% endif %}ok"}
    - debug: {msg: "{{ hostvars.nobody.x | default(1) }}"}
    - debug: {msg: "{{ hostvars | list }}"}
