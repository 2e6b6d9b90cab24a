- hosts: all
  gather_facts: false
  vars: {proxy: {http_proxy: "http://p:{{ 3128 }}"}, nothing: {}}
  environment: "{{ proxy }}"
  tasks:
    - ping:
    - {ping: , environment: {N: 1, T: true, L: [a], http_proxy: ""}}
    - {ping: , environment: [{A: 1}, "{{ nothing }}", {A: 2}]}
    - {ping: , environment: "A=1"}
    - {ping: , environment: {P: "{{ ansible_env.PATH }}:/opt", Q: q}}
    - {ping: , environment: {I: "{{ item }}"}, loop: [a, b]}
- hosts: all
  gather_facts: false
  tasks:
    - {ping: , environment: "{{ {} }}"}
