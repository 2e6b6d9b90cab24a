complete: true
results: [{task: Probe, hosts: web1, result: {unreachable: true}}]
