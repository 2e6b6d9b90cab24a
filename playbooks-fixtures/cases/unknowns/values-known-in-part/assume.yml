complete: true
facts: [{values: {ansible_hostname: a, ansible_interfaces: [1, 2], ansible_env: {k: 2}, ansible_fqdn: "yes", ansible_local: {a: 1}, facter_x: 1}}]
