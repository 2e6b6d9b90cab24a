- hosts: all
  gather_facts: false
  tasks:
    - block:
        - {name: Fails, command: x, register: r, failed_when: inventory_hostname != 'db1', tags: a}
      rescue:
        - debug: {msg: "{{ [ansible_failed_task.name, ansible_failed_result.rc, r is failed] }}"}
        - {debug: {msg: "{{ ansible_failed_task.args }} {{ ansible_failed_task.action }}"}}
    - block:
        - include_role: {name: r}
      rescue:
        - debug: {msg: "{{ ansible_failed_result.msg }}"}
        - import_role: {name: ok}
    - block:
        - {fail: {msg: "{{ item }}"}, loop: [1, 2], when: item == 2}
      rescue:
        - debug: {msg: "{{ ansible_failed_result.results | selectattr('failed', 'defined') | selectattr('failed') | map(attribute='msg') | list }}"}
    - block:
        - block: [{debug: {}}]
          always: [{fail: {}, when: inventory_hostname == 'web1'}, {debug: {msg: rest}}]
      rescue: [{debug: {msg: outer}}]
    - block: [{assert: {that: [true, 1 == 2], fail_msg: bad}}]
      rescue: [{debug: {msg: "{{ ansible_failed_result.assertion }} {{ ansible_failed_result.evaluated_to }} {{ ansible_failed_result.msg }}"}}]
      when: inventory_hostname != 'web2'
    - block: [{set_fact: {go: false}}, {fail: {}}]
      rescue: [{debug: {}}]
      when: go | default(true)
    - block: [{fail: {}, when: inventory_hostname == 'web1'}]
      rescue: [{fail: {}}]
      always: [{debug: {msg: "{{ ansible_play_hosts }}"}}, {debug: {}, run_once: true}]
    - block: [{fail: {}, when: inventory_hostname == 'web2'}]
      always: [{meta: end_host, when: inventory_hostname == 'web2'}]
- {hosts: all, gather_facts: false, tasks: [{debug: {}}]}
