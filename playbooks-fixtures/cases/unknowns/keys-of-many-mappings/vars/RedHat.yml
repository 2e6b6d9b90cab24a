package: for-RedHat
only_RedHat: true
