- hosts: all
  gather_facts: false
  tasks:
    - block:
        - block:
            - {name: under always, fail: {msg: one}}
          always:
            - debug: {msg: "{{ (ansible_failed_task | default({})).name | default('none') }} {{ (ansible_failed_result | default({})).msg | default('none') }}"}
      rescue:
        - debug: {msg: "{{ (ansible_failed_task | default({})).name | default('none') }} {{ (ansible_failed_result | default({})).msg | default('none') }}"}
    - block:
        - block:
            - {name: nested, fail: {msg: two}}
      rescue:
        - debug: {msg: "{{ (ansible_failed_task | default({})).name | default('none') }} {{ (ansible_failed_result | default({})).msg | default('none') }}"}
    - block:
        - block:
            - block:
                - {name: deep under always, fail: {msg: three}}
          always:
            - debug: {msg: "{{ (ansible_failed_task | default({})).name | default('none') }} {{ (ansible_failed_result | default({})).msg | default('none') }}"}
      rescue:
        - debug: {msg: "{{ (ansible_failed_task | default({})).name | default('none') }} {{ (ansible_failed_result | default({})).msg | default('none') }}"}
    - block:
        - block:
            - debug: {msg: fine}
          always:
            - {name: in always, fail: {msg: four}}
      rescue:
        - debug: {msg: "{{ (ansible_failed_task | default({})).name | default('none') }} {{ (ansible_failed_result | default({})).msg | default('none') }}"}
    - block:
        - block:
            - {name: rescued, fail: {msg: five}}
          rescue:
            - {name: in rescue, fail: {msg: six}}
          always:
            - debug: {msg: "{{ (ansible_failed_task | default({})).name | default('none') }} {{ (ansible_failed_result | default({})).msg | default('none') }}"}
      rescue:
        - debug: {msg: "{{ (ansible_failed_task | default({})).name | default('none') }} {{ (ansible_failed_result | default({})).msg | default('none') }}"}
    - block:
        - {name: first, fail: {msg: seven}}
      rescue:
        - block:
            - {name: under always in rescue, fail: {msg: eight}}
          always:
            - debug: {msg: "{{ (ansible_failed_task | default({})).name | default('none') }} {{ (ansible_failed_result | default({})).msg | default('none') }}"}
