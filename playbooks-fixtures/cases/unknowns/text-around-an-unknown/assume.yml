complete: true
facts:
  - values: {ansible_hostname: box, ansible_interfaces: [lo, eth0], ansible_processor_vcpus: 4, ansible_mounts: []}
