- hosts: all
  gather_facts: false
  vars: {colour: from play}
  tasks:
    - command: "probe {{ item }} {{ colour }} {{ shade | default('none') }} {{ ansible_facts.shade | default('none') }} {{ ansible_facts.size | default('none') }}"
      loop: [a, b, c]
    - debug: {msg: "{{ colour }} {{ shade }} {{ ansible_facts.size }}"}
    - command: single
      failed_when: fresh is not defined or ansible_facts.fresh != 1
      ignore_errors: true
    - command: single again
      failed_when: newer is not defined
    - command: "elsewhere {{ item }} {{ remote | default('none') }}"
      loop: [a, b]
      delegate_to: web2
      delegate_facts: true
    - setup:
      loop: [1, 2]
      when: ansible_os_family is not defined
    - set_fact: {kept: "{{ ansible_facts.kept | default('none') }}+", cacheable: true}
      loop: [1, 2]
    - debug: {var: kept}
