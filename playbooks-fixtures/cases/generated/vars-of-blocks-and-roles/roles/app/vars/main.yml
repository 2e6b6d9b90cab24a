a: role vars
