dependencies: [gone]
