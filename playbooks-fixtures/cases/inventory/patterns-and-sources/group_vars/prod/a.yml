v: prod
