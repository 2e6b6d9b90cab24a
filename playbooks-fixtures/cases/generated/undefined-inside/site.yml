- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    broken: "{{ missing }}"
    holed: [a, "{{ missing }}"]
    ports: {ssh: 22}
    users: [{name: bob}]
  tasks:
    - debug: {msg: "{{ broken | default('d') }}"}
    - debug: {msg: "{{ 7 or broken }}"}
    - debug: {msg: "{{ [holed] | length }}"}
    - debug: {msg: "{{ missing | json_query('[*].name') }}"}
    - debug: {msg: "{{ ports.get('ssh', missing) }}"}
    - debug: {msg: "{{ dict(ports, z=missing).ssh }}"}
    - debug: {msg: "{{ users | sort(attribute='shell') | length }}"}
    - debug: {msg: "{{ [1][missing] | default('d') }}"}
    - debug: {msg: "{{ ports[missing] | default('d') }}"}
    - debug: {msg: "{{ {'k': query('sequence', 'end=0')} | length }}"}
    - debug: {msg: "{{ 'o' % missing }}"}
    - debug: {msg: "{{ [1, 2] | map('length') | list }}"}
