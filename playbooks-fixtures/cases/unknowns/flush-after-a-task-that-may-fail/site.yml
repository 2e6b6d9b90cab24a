- hosts: all
  gather_facts: false
  tasks:
    - block:
        - name: Change
          debug: msg=changed
          changed_when: true
          notify: ["On", "Off"]
        - name: Ask
          command: ask
        - meta: flush_handlers
        - meta: flush_handlers
      rescue:
        - fail: msg=stop
  handlers:
    - name: "On"
      debug: msg=on
    - name: "Off"
      debug: msg=off
      when: false
