complete: true
results: [{task: Probe, args: {data: a}, result: {unreachable: true}}, {action: command, result: {rc: 0}}]
