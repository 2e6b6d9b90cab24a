complete: true
results: [{action: ping, hosts: web1, result: {unreachable: true}}]
