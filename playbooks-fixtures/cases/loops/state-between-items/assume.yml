complete: true
results: [{action: command, result: {rc: 0}}]
