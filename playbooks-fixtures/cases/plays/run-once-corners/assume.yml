complete: true
facts: [{hosts: web1, values: {ansible_hostname: one}}]
