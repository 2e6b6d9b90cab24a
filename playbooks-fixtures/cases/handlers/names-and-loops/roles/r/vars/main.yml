rv: 1
