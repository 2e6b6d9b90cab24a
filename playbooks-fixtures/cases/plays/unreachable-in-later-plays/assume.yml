complete: true
results:
  - {hosts: web2, action: ping, result: {unreachable: true, msg: no route}}
