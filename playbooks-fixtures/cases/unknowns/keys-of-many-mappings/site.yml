- hosts: all
  vars: {untouched: true, package: none, only_Suse: false, only_Debian: false}
  tasks:
    - include_vars: {file: "{{ ansible_distribution }}.yml", name: of_system}
    - set_fact: {"{{ item.key }}": "{{ item.value }}"}
      with_dict: "{{ of_system }}"
    - name: No file has this key
      debug: {msg: kept}
      when: untouched
    - set_fact: {"copy_{{ item.key }}": "{{ item.value }}"}
      loop: "{{ of_system | dict2items }}"
    - name: Nor this one
      debug: {msg: set}
      when: copy_other is defined
    - debug: {msg: "{{ package }} {{ only_Suse }} {{ only_Debian }} {{ copy_package }} {{ copy_only_Suse is defined }}"}
    - debug: {msg: "{% set _ = of_system.update(extra=1) %}{{ of_system | dict2items | selectattr('key', 'eq', 'extra') | list }}"}
