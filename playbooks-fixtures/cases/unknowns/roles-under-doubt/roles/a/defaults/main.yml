ad: 1
