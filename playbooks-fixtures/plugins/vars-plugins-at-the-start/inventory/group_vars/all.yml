level: file for all
filed: 1
