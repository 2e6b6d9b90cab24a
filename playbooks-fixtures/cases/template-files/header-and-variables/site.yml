- hosts: all
  gather_facts: false
  vars:
    colour: red
    usual: "{{ colour }}"
    own: "[% colour %]"
    both: "{{ colour }} [% colour %]"
    listed: ["{{ colour }}"]
    branch: "{% if true %}yes{% endif %}"
    lines: "  {% if true %}\nyes\n  {% endif %}\nend"
  tasks:
    - template: {src: usual.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: own.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: both.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: plain.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: host.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: blocks.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: trim.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: lstrip.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: options.j2, dest: /tmp/out, variable_start_string: "[%", variable_end_string: "%]"}
    - template: {src: untrimmed.j2, dest: /tmp/out, trim_blocks: false}
    - debug: {msg: "{{ lookup('template', 'usual.j2') }}"}
    - debug: {msg: "{{ lookup('template', 'options.j2', variable_start_string='[%', variable_end_string='%]') }}"}
    - debug: {msg: "{{ usual }}"}
