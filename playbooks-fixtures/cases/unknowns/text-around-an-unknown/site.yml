- hosts: all
  vars:
    address: "http://{{ ansible_hostname }}:80"
    settings: {port: 80, name: "{{ ansible_hostname }}"}
  tasks:
    - template: {src: app.j2, dest: /etc/app}
    - template: {src: ends-in-a-loop.j2, dest: /etc/mounts}
    - debug: {msg: "<{{ address | upper }}> {{ ['a', ansible_hostname, 'b'] | join(', ') }}"}
    - debug: {msg: "[{{ ansible_processor_vcpus }}]"}
    - debug: {msg: "{% if ansible_hostname == 'a' %}x{% endif %}{{ [1] }}"}
    - debug: {msg: "{{ settings | to_nice_json }}"}
    - debug: {msg: "{{ '%s:%s' % (ansible_hostname, 80) }}|{{ ('/a/' + ansible_hostname + '/b') | dirname }}\n"}
    - {name: By its type, debug: {msg: a}, when: address | lower is string and ansible_hostname | length is not mapping}
    - {name: By its start, debug: {msg: a}, when: address is match('https')}
    - {name: By a known item, debug: {msg: a}, when: "'br0' in ansible_interfaces + ['br0']"}
    - name: Left alike
      debug:
        msg: "{% set s = namespace(a=1, b=1) %}{% for i in ansible_interfaces %}{% set s.b = i %}{% endfor %}a{{ s.a }}"
