- hosts: all
  gather_facts: false
  tasks:
    - ping:
    - set_fact: {stage: missed}
    - meta: clear_host_errors
    - debug: {msg: "{{ hostvars.web1.stage | default('none') }} {{ hostvars.web2.stage | default('none') }}"}
    - set_fact: {stage: late}
    - debug: {msg: "{{ stage }} {{ ansible_play_hosts }}"}
      run_once: true
      changed_when: true
      notify: report
  post_tasks:
    - set_fact: {stage: last}
  handlers:
    - name: report
      debug: {msg: "{{ hostvars.web1.stage | default('none') }} {{ hostvars.web2.stage | default('none') }}"}
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ stage }} {{ ansible_play_hosts }}"}
