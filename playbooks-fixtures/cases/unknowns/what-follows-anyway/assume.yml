complete: true
facts: [{values: {ansible_os_family: Debian, ansible_default_ipv4: {address: 10.0.0.1}, ansible_env: {HOME: /root}}}]
results: [{action: stat, result: {stat: {exists: false}}}, {action: command, result: {rc: 0, stdout: x}}]
