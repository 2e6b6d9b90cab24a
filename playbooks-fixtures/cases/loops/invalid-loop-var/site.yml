- hosts: all
  gather_facts: false
  tasks:
    - block:
        - name: Loop 1
          debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: my-item}
      rescue:
        - name: Rescue 2
          debug: {msg: rescued}
    - block:
        - name: Loop 3
          debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: "two words"}
      rescue:
        - name: Rescue 4
          debug: {msg: rescued}
    - block:
        - name: Loop 5
          debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: class}
      rescue:
        - name: Rescue 6
          debug: {msg: rescued}
    - block:
        - name: Loop 7
          debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: "1st"}
      rescue:
        - name: Rescue 8
          debug: {msg: rescued}
    - block:
        - name: Loop 9
          debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: a.b}
      rescue:
        - name: Rescue 10
          debug: {msg: rescued}
    - block:
        - name: Loop 11
          debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: é}
      rescue:
        - name: Rescue 12
          debug: {msg: rescued}
    - block:
        - name: Loop 13
          debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: "true"}
      rescue:
        - name: Rescue 14
          debug: {msg: rescued}
    - block:
        - name: Loop 15
          debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: "not"}
      rescue:
        - name: Rescue 16
          debug: {msg: rescued}
    - block:
        - name: Loop 17
          debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: ""}
      rescue:
        - name: Rescue 18
          debug: {msg: rescued}
    - block:
        - name: Loop 19
          debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: 5}
      rescue:
        - name: Rescue 20
          debug: {msg: rescued}
    - block:
        - name: Loop 21
          debug: {msg: hello}
          loop: [1, 2]
          loop_control: {index_var: my-index}
      rescue:
        - name: Rescue 22
          debug: {msg: rescued}
    - block:
        - name: Loop 23
          debug: {msg: hello}
          loop: [1, 2]
          loop_control: {index_var: "two words"}
      rescue:
        - name: Rescue 24
          debug: {msg: rescued}
    - name: Loop 25
      debug: {msg: hello}
      loop: [1, 2]
      loop_control: {loop_var: my-item, label: fixed}
      ignore_errors: true
    - name: Loop 26
      debug: {msg: hello}
      loop: [1, 2]
      loop_control: {loop_var: my-item}
      when: false
      ignore_errors: true
    - name: Loop 27
      debug: {msg: hello}
      loop: []
      loop_control: {loop_var: my-item}
      ignore_errors: true
    - name: Loop 28
      debug: {msg: hello}
      loop_control: {loop_var: my-item}
      ignore_errors: true
