- hosts: all
  gather_facts: false
  force_handlers: true
  pre_tasks:
    - debug: {msg: change}
      changed_when: true
      notify: report
    - fail:
      when: inventory_hostname == 'web1'
  tasks:
    - set_fact: {stage: tasks}
      changed_when: true
      notify: report
    - fail:
      when: inventory_hostname == 'web2'
    - meta: flush_handlers
    - set_fact: {stage: flushed}
      changed_when: true
      notify: report
  post_tasks:
    - debug: {msg: post}
      changed_when: true
      notify: report
    - fail:
    - debug: {msg: never}
  handlers:
    - name: report
      debug: {msg: "{{ hostvars.web3.stage | default('none') }} {{ ansible_play_hosts }}"}
