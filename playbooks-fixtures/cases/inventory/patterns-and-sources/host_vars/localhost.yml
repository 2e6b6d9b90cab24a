v: local
