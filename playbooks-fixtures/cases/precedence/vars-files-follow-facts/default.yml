o: default
