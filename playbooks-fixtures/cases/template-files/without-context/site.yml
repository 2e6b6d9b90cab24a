- hosts: all
  gather_facts: false
  vars: {colour: red}
  tasks:
    - template: {src: include.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: include-reads.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: include-missing.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: include-unreached.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: import.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: from.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: include-globals.j2, dest: /tmp/out}
      ignore_errors: true
    - template: {src: import-globals.j2, dest: /tmp/out}
      ignore_errors: true
