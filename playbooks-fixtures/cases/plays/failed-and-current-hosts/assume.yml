complete: true
results: [{action: ping, hosts: h2, result: {unreachable: true}}]
