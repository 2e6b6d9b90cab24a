- hosts: all
  gather_facts: false
  vars: {a: 1}
  tasks:
    - debug: {msg: "{{\u00a0a\u2003+ 1\u00a0}}\u00a0x"}
    - debug: {msg: "{%\u00a0if a %}{{ 'one\u00a0two' \u00a0| length }}{% endif\u3000%}"}
    - {debug: {msg: yes}, when: "a\u00a0== 1"}
    - {debug: {msg: "{{ a\u200b }}"}, ignore_errors: true}
