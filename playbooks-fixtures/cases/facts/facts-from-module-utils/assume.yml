complete: true
results:
  - {action: rack, result: {ansible_facts: {rack: a}}}
  - {action: survey, result: {ansible_facts: {colour: red}}}
