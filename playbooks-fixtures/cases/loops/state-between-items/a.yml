from_a: 1
