complete: true
facts:
  - {values: {ansible_os_family: Debian, ansible_hostname: any}}
results: [{action: service_facts, result: {ansible_facts: {services: {a: 1}}}}]
