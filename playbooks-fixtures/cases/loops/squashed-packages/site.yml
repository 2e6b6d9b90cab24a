- hosts: all
  gather_facts: false
  ignore_errors: true
  vars: {prefix: lib}
  tasks:
    - {apt: {name: "{{ item }}"}, with_items: [a, b], register: result}
    - debug: {msg: "{{ result.results | map(attribute='item') | list }}"}
    - {yum: "pkg={{ prefix }}{{ item }} state=latest", with_items: [a, b, c], when: item != 'b'}
    - {apt: {name: "{{ item }}"}, with_items: [a], when: false}
    - {apt: {name: "{{ item }}"}, loop: [a, b]}
    - {apt: {name: "{{ item.n }}"}, with_items: [{n: a}, {n: b}]}
    - {apt: {name: "{{ prefix }}"}, with_items: [a, b]}
    - {package: {name: "{{ item }}"}, with_items: [a, b]}
    - {pip: {name: "{{ one }}", extra_args: "{{ one }}"}, with_list: [a, b], loop_control: {loop_var: one}}
