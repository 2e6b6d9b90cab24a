os: debian
lazy: "{{ os }}"
