dependencies:
  - {role: base, vars: {b: keyword of a dependency}}
