rack: "r-{{ inventory_hostname }}"
ports: [80, 443]
raw: !unsafe "{{ kept }}"
