complete: true
facts: [{hosts: db1, values: {ansible_hostname: dbhost}}, {hosts: web*, values: {ansible_hostname: webhost}}]
results: [{action: command, result: {stdout: x}}]
