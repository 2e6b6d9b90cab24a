- hosts: all
  gather_facts: false
  tasks:
    - service: {name: "{{ item }}"}
      loop: [a, b, c, d]
      register: checked
    - debug: {msg: notifying}
      changed_when: checked is changed
      notify: "{{ checked.results | select('changed') | map(attribute='item') | list }}"
    - meta: flush_handlers
    - name: A handler outside the list has not run
      debug: {msg: ran}
      when: other_ran is defined
  handlers:
    - {name: a, debug: {msg: a}}
    - {name: b, debug: {msg: b}}
    - {name: c, debug: {msg: c}}
    - {name: d, debug: {msg: d}}
    - {name: other, set_fact: {other_ran: true}}
