complete: true
results: [{action: command, result: {stdout: x, rc: 0}}]
