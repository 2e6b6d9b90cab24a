rd: 1
