of_open: 1
