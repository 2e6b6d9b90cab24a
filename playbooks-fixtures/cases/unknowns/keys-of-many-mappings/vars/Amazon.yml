package: for-Amazon
only_Amazon: true
