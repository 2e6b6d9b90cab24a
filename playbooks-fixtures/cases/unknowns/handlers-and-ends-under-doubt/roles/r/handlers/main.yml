[{name: h, debug: {msg: role}}, {name: other, listen: topic, debug: {}}]
