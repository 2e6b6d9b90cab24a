- hosts: all
  gather_facts: false
  tasks:
    - {block: [{set_fact: {a: "{{ inventory_hostname }}"}}, {include_tasks: i.yml}], run_once: true}
    - {import_role: {name: r}, run_once: true}
    - {import_role: {name: r, allow_duplicates: false}}
    - {debug: {msg: x}, run_once: true, when: inventory_hostname == 'web2', register: s}
    - {debug: {msg: "{{ a }} {{ s is skipped }} {{ b | default('-') }}"}}
    - {include_vars: v.yml, run_once: true}
    - {group_by: {key: g}, run_once: true}
    - {debug: {msg: "{{ v }} {{ groups.g }}"}}
    - {debug: {}, run_once: "{{ inventory_hostname == 'web1' }}"}
    - {pause: {seconds: 0}, register: p}
    - {debug: {msg: "{{ p is defined }}"}}
    - {add_host: {name: "n{{ inventory_hostname }}"}, register: ah}
    - {debug: {msg: "{{ groups.ungrouped }} {{ ah is defined }}"}}
    - {setup: {}, run_once: true}
    - {debug: {var: ansible_hostname}}
    - block: [{include_tasks: f.yml}]
      rescue: [{debug: {msg: rescued}}]
    - {debug: {msg: "{{ ansible_play_hosts }}"}}
    - block: [{fail: {}, run_once: true}]
      always: [{debug: {msg: always}}]
