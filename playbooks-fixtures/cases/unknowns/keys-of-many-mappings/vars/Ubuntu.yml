package: for-Ubuntu
only_Ubuntu: true
