o: debian
