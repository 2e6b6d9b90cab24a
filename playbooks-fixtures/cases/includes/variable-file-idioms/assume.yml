complete: true
facts: [{values: {ansible_os_family: Debian, ansible_distribution: Ubuntu, ansible_distribution_major_version: "22"}}]
