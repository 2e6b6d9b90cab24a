facts:
  - values: {ansible_os_family: Debian}
