complete: true
facts: [{values: {ansible_os_family: Debian}}]
