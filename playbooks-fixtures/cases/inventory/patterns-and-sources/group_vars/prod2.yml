v: prod2
