- hosts: all
  gather_facts: false
  force_handlers: true
  tasks:
    - debug: {msg: change}
      changed_when: true
      notify: [first, second]
  post_tasks:
    - debug: {msg: post}
      changed_when: true
      notify: second
  handlers:
    - name: first
      fail:
      when: inventory_hostname == 'web1'
    - name: second
      debug: {msg: "{{ ansible_play_hosts }}"}
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: next}
