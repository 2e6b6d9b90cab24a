other: 2
