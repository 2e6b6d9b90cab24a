- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    word: Hello
    names: [web, db]
    half: 0.5
  tasks:
    - debug: {msg: "{{ [word | escape] }}"}
    - debug: {msg: "{{ [word | tojson] }}"}
    - debug: {msg: "{{ names is string }}"}
    - debug: {msg: "{{ 1 == 1 }}\n"}
    - debug: {msg: "{{ [] | to_nice_yaml }}"}
    - debug: {msg: "{{ [] | to_yaml | regex_replace('o', '') }}"}
    - debug: {msg: "is {{ half ** 25 }}"}
    - debug: {msg: "{{ 1 + lookup('items', ['a']) }}"}
    - debug: {msg: "{{ word | escape | to_yaml }}"}
    - debug: {msg: "{{ names | json_query('max(@)') }}"}
