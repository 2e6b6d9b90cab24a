d: {default: 1}
