b: role vars
