dependencies: [second]
