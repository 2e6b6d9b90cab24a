- hosts: all
  vars:
    units:
      web: {enabled: true, domain: "{{ ansible_domain }}"}
      db: {enabled: false, domain: "{{ ansible_domain }}"}
  tasks:
    - name: Chosen
      debug: {msg: "{{ units | enabled | list }}"}
    - name: Keys
      debug: {msg: "{{ units.web | names }}"}
    - name: Passed on
      debug: {msg: "{{ units | enabled }}"}
    - name: Read
      debug:
        msg:
          - "{{ units.web | by_key }}"
          - "{{ units.web | by_get }}"
          - "{{ units.web | by_values }}"
          - "{{ units.web | by_copy }}"
          - "{{ units.web | by_deep_copy }}"
          - "{{ units.web | by_json }}"
          - "{{ units.web | by_text }}"
          - "{{ units.web | by_equality }}"
