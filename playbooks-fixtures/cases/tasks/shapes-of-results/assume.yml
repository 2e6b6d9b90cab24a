complete: true
results:
  - {action: command, result: {rc: 0, stdout: out}}
  - {action: shell, result: {rc: 3}}
  - {action: stat, result: {unreachable: true}}
  - {action: file, result: {skipped: true}}
