- hosts: all
  gather_facts: false
  ignore_errors: true
  vars: {broken: "{{ 1 / zero }}", lacking: "{{ missing }}", zero: 0, never: false}
  tasks:
    - debug: {msg: "{% for x in [1] %}{{ broken if never else 1 }}{% endfor %}"}
    - debug: {msg: "{% for x in [] %}{{ broken }}{% endfor %}-"}
    - debug: {msg: "{% for broken in [1] %}{{ broken }}{% endfor %}"}
    - debug: {msg: "{% for x in [1] %}{% set broken = 2 %}{{ broken }}{% endfor %}"}
    - debug: {msg: "{% for x in [1] %}{% for y in [] %}{{ broken }}{% endfor %}-{% endfor %}"}
    - debug: {msg: "{% macro m() %}{{ broken if never else 1 }}{% endmacro %}{{ m() }}"}
    - debug: {msg: "{% macro m() %}{{ broken }}{% endmacro %}-"}
    - debug: {msg: "{% set t %}{{ broken if never else 1 }}{% endset %}{{ t }}"}
    - debug: {msg: "{% for x in [1] %}{{ lacking if never else 1 }}{% endfor %}"}
