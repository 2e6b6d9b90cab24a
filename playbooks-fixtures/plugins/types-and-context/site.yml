- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    word: café
    raw: !unsafe "{{ nothing }}"
    day: 2024-02-29
    doubled: "{{ word | acme.tools.twice }}"
    nested: {name: "{{ word }}", ports: [1, 2.5, null]}
  tasks:
    - debug: {msg: "{{ nested | same }}"}
    - debug: {msg: "is {{ day | same }}"}
    - debug: {msg: "{{ raw | same }} {{ raw | is_unsafe }} {{ word | is_unsafe }}"}
    - debug: {msg: "{{ [word, 1, [], (1, 2), nested] | map('kinds') | list }}"}
    - debug: {msg: "is {{ 'tuple' | made }} {{ 'big' | made + 1 }} {{ 'float' | made }} {{ 'keys' | made }}"}
    - debug: {msg: "is {{ 'moment' | made + 'span' | made }}"}
    - debug: {msg: "{{ 'lazy' | made | list }}"}
    - debug: {msg: "{{ 'braces' | made | length }}"}
    - debug: {msg: "{{ 'other' | made }}"}
    - debug: {msg: "{{ nothing | is_missing }}"}
    - debug: {msg: "{{ nothing | same | default('still undefined') }}"}
    - debug: {msg: "{{ [word, nothing] | head }}"}
    - debug: {msg: "{{ [nothing, word] | head }}"}
    - debug: {msg: "{{ omit | same == omit }}"}
    - debug: {msg: "{{ hostvars | pick('host') | kinds }}"}
    - debug: {msg: "{{ 7 | seeded }}"}
    - debug: {msg: "{{ 'doubled' | from_context }}"}
    - debug: {msg: "{{ word is longer_than(length=3) }}"}
    - debug: {msg: "{{ ['a', 'bc'] | select('longer_than') | list }}"}
    - debug: {msg: "{{ query('rendered', 'doubled', 'nested') }}"}
    - debug: {msg: "{{ lookup('rendered', 'nothing') }}"}
    - debug: {msg: "{{ query('rendered', 'nothing', errors='ignore') }}"}
    - debug: {msg: "{{ lookup('shout', 'note.txt') }}"}
    - debug: {msg: "{{ lookup('acme.tools.backwards', 'a', word) }}"}
    - debug: {msg: "{{ word | acme.tools.thrice }}"}
