{inv: 1, tpl: "{{ a | default('no play vars') }}"}
