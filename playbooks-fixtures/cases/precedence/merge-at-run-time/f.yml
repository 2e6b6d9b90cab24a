d: {file: 1, n: {file: 1}}
