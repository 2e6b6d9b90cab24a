complete: true
facts: [{values: {ansible_os_family: Debian}}]
results: [{action: command, result: {rc: 0, stdout: web1}}, {action: copy, hosts: web2, result: {changed: true}}]
