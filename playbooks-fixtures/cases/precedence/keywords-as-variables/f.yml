from_file: "{{ a }}"
