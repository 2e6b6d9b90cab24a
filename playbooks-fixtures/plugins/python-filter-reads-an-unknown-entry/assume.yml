complete: true
facts:
  - values: {ansible_hostname: h1, ansible_domain: null}
