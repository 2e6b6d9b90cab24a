complete: true
results: [{action: command, result: {rc: 0, stdout: web1}}, {action: command, args: {_raw_params: y}, result: {rc: 1}}, {action: ping, hosts: web2, result: {unreachable: true}}, {action: uri, result: {failed: true}}]
