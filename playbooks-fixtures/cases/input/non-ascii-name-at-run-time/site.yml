- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {größe: 1}
      ignore_errors: true
    - debug: {msg: "{{ größe | default('none') }}"}
    - set_fact: {"a→b": 1}
      ignore_errors: true
    - set_fact: {"ﬁle": 1}
      ignore_errors: true
    - set_fact: {"m²": 1}
      ignore_errors: true
    - set_fact: {名前: 1}
      ignore_errors: true
    - set_stats: {data: {größe: 1}}
      ignore_errors: true
