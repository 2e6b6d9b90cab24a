d: {included: 1, n: {play: [2]}}
