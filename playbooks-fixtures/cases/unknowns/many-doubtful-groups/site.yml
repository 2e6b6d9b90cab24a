- hosts: all
  tasks:
    - group_by: {key: "{{ item }}_{{ ansible_distribution }}"}
      loop: [a, b, c, d]
    - name: A group of the inventory stays
      debug: {msg: member}
      when: "'web' in group_names"
    - name: No name fits
      debug: {msg: member}
      when: "'db' in group_names"
    - debug: {msg: "{{ 'a_Debian' in group_names }} {{ group_names | length }} {{ group_names[0] }}"}
