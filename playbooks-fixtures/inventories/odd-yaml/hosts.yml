lone:
  hosts: one
  colour: blue
skipped: text
all:
  vars: {level: all, when: 2024-01-02, raw: !unsafe "{{ raw }}", word: !unsafe word, big: 1.0e+30}
  children:
    empty:
    nested:
      children: lone
      hosts:
        two:22: {template: "{{ level }}", list: [1, [], {}, {a: ~}], text: "yes", lines: "a\nb"}
        one:
