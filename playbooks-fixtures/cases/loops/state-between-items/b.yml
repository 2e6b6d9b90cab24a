from_b: 1
