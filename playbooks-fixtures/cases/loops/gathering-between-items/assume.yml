complete: true
facts:
  - values: {ansible_os_family: Debian}
results:
  - {action: package_facts, result: {ansible_facts: {packages: {}}}}
  - {action: service_facts, result: {ansible_facts: {services: {}}}}
