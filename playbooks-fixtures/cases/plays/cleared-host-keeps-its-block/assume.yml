complete: true
results:
  - {hosts: "web[23]", action: ping, result: {unreachable: true, msg: no route}}
