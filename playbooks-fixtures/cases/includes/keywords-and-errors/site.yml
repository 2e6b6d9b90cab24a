- hosts: web
  gather_facts: false
  vars: {which: one}
  tasks:
    - {include_tasks: one.yml, run_once: true}
    - {include_tasks: {file: one.yml, apply: {when: false}}}
    - {include_tasks: {file: one.yml, apply: {vars: {item: applied}, delegate_to: db1}}}
    - {include_tasks: empty.yml}
    - {include_tasks: "{{ which }}.yml", vars: {which: one, item: "{{ inventory_hostname }}"}}
    - {include_tasks: one.yml, loop: [a, a, "{{ inventory_hostname }}"], when: item != 'web2'}
    - {include_tasks: "{{ nope }}.yml", ignore_errors: true}
    - {include_role: {name: "{{ item }}", tasks_from: other, vars_from: other.yml}, loop: [r]}
    - {include_role: {name: r, allow_duplicates: false}}
    - {include_role: {name: r, allow_duplicates: false}}
    - debug: {msg: "{{ from_role | default('private') }} {{ ansible_play_role_names }}"}
    - {include_role: {name: r, public: true}, when: inventory_hostname == 'web1'}
    - debug: {msg: "{{ from_role | default('private') }}"}
    - block: [{include_tasks: "{{ item }}.yml", loop: [one, missing, one]}]
      rescue: [{debug: {msg: "rescued {{ ansible_failed_result is defined }}"}}]
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: next play}
    - block: [{include_role: {name: r, tasks_from: missing}}]
      rescue: [{debug: {msg: rescued}}]
