complete: true
results:
  - {args: {name: b}, result: {changed: true}}
