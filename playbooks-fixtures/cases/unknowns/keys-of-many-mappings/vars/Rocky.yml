package: for-Rocky
only_Rocky: true
