- hosts: all
  gather_facts: false
  tasks:
    - block:
        - debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: my-item}
      rescue:
        - debug: {msg: rescued}
    - block:
        - debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: "two words"}
      rescue:
        - debug: {msg: rescued}
    - block:
        - debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: class}
      rescue:
        - debug: {msg: rescued}
    - block:
        - debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: "1st"}
      rescue:
        - debug: {msg: rescued}
    - block:
        - debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: a.b}
      rescue:
        - debug: {msg: rescued}
    - block:
        - debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: é}
      rescue:
        - debug: {msg: rescued}
    - block:
        - debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: "true"}
      rescue:
        - debug: {msg: rescued}
    - block:
        - debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: "not"}
      rescue:
        - debug: {msg: rescued}
    - block:
        - debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: ""}
      rescue:
        - debug: {msg: rescued}
    - block:
        - debug: {msg: hello}
          loop: [1, 2]
          loop_control: {loop_var: 5}
      rescue:
        - debug: {msg: rescued}
    - block:
        - debug: {msg: hello}
          loop: [1, 2]
          loop_control: {index_var: my-index}
      rescue:
        - debug: {msg: rescued}
    - block:
        - debug: {msg: hello}
          loop: [1, 2]
          loop_control: {index_var: "two words"}
      rescue:
        - debug: {msg: rescued}
    - debug: {msg: hello}
      loop: [1, 2]
      loop_control: {loop_var: my-item, label: fixed}
      ignore_errors: true
    - debug: {msg: hello}
      loop: [1, 2]
      loop_control: {loop_var: my-item}
      when: false
      ignore_errors: true
    - debug: {msg: hello}
      loop: []
      loop_control: {loop_var: my-item}
      ignore_errors: true
    - debug: {msg: hello}
      loop_control: {loop_var: my-item}
      ignore_errors: true
