- hosts: web1
  gather_facts: false
  vars: {all: [], text: "a,b", nothing: null}
  tasks:
    - {set_fact: {fixed: "{{ fixed }}{{ item }}"}, loop: [1, 2]}
    - {set_fact: {all: "{{ all + [item] }}"}, loop: [1, 2, 3], when: all | length < 2}
    - debug: {msg: "{{ [all, fixed] }}"}
    - {command: "x {{ r.rc | default('first') }}", register: r, loop: [1, 2]}
    - {command: "x {{ r.rc | default('first') }} {{ r.results | default([]) | length }}", register: r, loop: [1, 2]}
    - {command: x, register: s, loop: [1, 2, 3], when: item != 2 and (s is not defined or s is not skipped)}
    - {set_fact: {half: "{{ 4 // item }}"}, loop: [1, 0, 2], ignore_errors: true, register: h}
    - debug: {msg: "{{ half | default('unset') }} {{ h.results | default([]) | length }}"}
    - {set_fact: {kept: "{{ item }}"}, loop: [1, 2], failed_when: item == 2, ignore_errors: true}
    - debug: {msg: "{{ kept | default('unset') }}"}
    - {debug: {var: item}, with_items: "{{ nothing }}", ignore_errors: true}
    - {debug: {var: item}, loop: "{{ nothing }}", ignore_errors: true}
    - {debug: {var: item}, loop: "{{ text }}", ignore_errors: true}
    - {debug: {var: item}, with_items: text}
    - {debug: {var: item}, with_list: "{{ text }}", ignore_errors: true}
    - {debug: {var: item}, loop: [1, "{{ omit }}", 3], ignore_errors: true, when: item is number}
    - {debug: {var: item}, loop: ["{{ nope }}"], when: false}
    - {debug: {var: item}, loop: "{{ nope }}", when: item == 1, ignore_errors: true}
    - {debug: {var: item}, loop: "{{ 1 // 0 }}", when: false, ignore_errors: true}
    - {include_vars: "{{ item }}.yml", loop: [a, b], when: from_a is not defined}
    - debug: {msg: "{{ from_b | default('unset') }} {{ item | default('gone') }}"}
