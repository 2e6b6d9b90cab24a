complete: true
facts:
  - values: {ansible_hostname: h1}
