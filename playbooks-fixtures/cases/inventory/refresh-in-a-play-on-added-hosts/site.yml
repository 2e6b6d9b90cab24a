- hosts: web1
  gather_facts: false
  tasks:
    - add_host: {name: extra, colour: red}
- hosts: all
  gather_facts: false
  tasks:
    - set_fact: {kept: true}
    - meta: refresh_inventory
      when: false
    - debug: {msg: "{{ ansible_play_hosts }} {{ ansible_play_batch }}"}
    - add_host: {name: extra}
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ kept }} {{ colour | default('none') }} {{ groups.all }}"}
