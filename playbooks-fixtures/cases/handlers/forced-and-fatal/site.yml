- hosts: all
  gather_facts: false
  force_handlers: true
  tasks:
    - debug: {msg: change}
      changed_when: true
      notify: report
    - fail:
      when: inventory_hostname == 'web1'
      any_errors_fatal: true
    - debug: {msg: after}
  handlers:
    - name: report
      debug: {msg: handled}
