- hosts: web
  gather_facts: false
  vars: {svc: nginx, topics: [t1, t2]}
  tasks:
    - {debug: {}, changed_when: true, notify: ["restart nginx", imported one, in block, looped]}
    - {debug: {}, changed_when: true, notify: "{{ topics }}"}
    - {debug: {}, changed_when: true, notify: "{{ item }}", loop: [a, b], when: item == 'a'}
    - {debug: {}, changed_when: true, notify: b, loop: [1, 2], failed_when: item == 2, ignore_errors: true}
    - {debug: {}, changed_when: true, notify: []}
    - {debug: {}, notify: no such handler}
    - {debug: {}, changed_when: true, notify: "{{ maybe | default(omit) }}"}
    - set_fact: {late: 1}
    - {include_role: {name: r}}
    - {debug: {}, changed_when: true, notify: from role}
    - {meta: flush_handlers, when: inventory_hostname == 'web1'}
    - debug: {var: by_handler}
    - {debug: {}, changed_when: true, notify: [ender, a, b], when: inventory_hostname == 'web2'}
  post_tasks: [{debug: {msg: post}}]
  handlers:
    - {name: "restart {{ svc }}", set_fact: {by_handler: 1}}
    - import_tasks: h.yml
      when: late is defined
      vars: {v: 1}
    - block: [{name: in block, debug: {msg: b}}, {name: sibling, debug: {msg: s}}]
      when: inventory_hostname == 'web1'
    - {name: looped, debug: {var: item}, loop: [1, 2], register: hr}
    - {listen: t1, debug: {msg: "{{ hr.results | length }}"}}
    - {listen: [t1, t2], debug: {msg: both}}
    - {name: a, debug: {msg: a}}
    - {name: ender, meta: end_host}
    - {name: b, debug: {msg: b}}
