complete: true
facts: [{values: {ansible_os_family: Debian, ansible_distribution: Ubuntu, ansible_user_id: root, ansible_env: {PATH: /bin}}}]
results: [{action: command, result: {rc: 0, stdout: x}}, {action: stat, result: {stat: {exists: true}}}]
