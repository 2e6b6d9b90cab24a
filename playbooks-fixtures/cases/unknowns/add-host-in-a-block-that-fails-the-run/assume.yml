complete: true
results:
  - {action: pause, result: {user_input: "y"}}
