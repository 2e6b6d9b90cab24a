complete: true
results:
  - {action: ipify_facts, result: {ansible_facts: {ipify_public_ip: 192.0.2.1}}}
