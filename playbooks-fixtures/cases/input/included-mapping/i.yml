debug: {}
