complete: true
facts: [{values: {ansible_os_family: Debian, ansible_memtotal_mb: 1000, ansible_processor_vcpus: 1, ansible_default_ipv4: {address: 10.0.0.1, interface: eth0}, ansible_eth0: {mtu: 1500, ipv4: {address: 10.0.0.1}}, ansible_mounts: [{mount: /}, {mount: /var}]}}]
results:
  - {action: command, result: {rc: 0, stdout: '{"items": [{"n": 1}]}'}}
  - {action: slurp, result: {content: YT1iCg==}}
  - {action: getent, result: {ansible_facts: {getent_passwd: {root: [x, "0", "0", root, /root]}}}}
  - {action: package_facts, result: {ansible_facts: {packages: {nginx: []}}}}
