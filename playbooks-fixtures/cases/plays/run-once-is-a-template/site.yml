- hosts: all
  gather_facts: false
  tasks:
    - name: Only the first host says once
      debug: {msg: one}
      run_once: "{{ inventory_hostname == 'a' }}"
    - name: Only the second host says once
      debug: {msg: two}
      run_once: "{{ inventory_hostname == 'b' }}"
    - name: A text that looks false
      debug: {msg: three}
      run_once: "{{ 'no' }}"
    - name: No host says once
      debug: {msg: four}
      run_once: "{{ false }}"
