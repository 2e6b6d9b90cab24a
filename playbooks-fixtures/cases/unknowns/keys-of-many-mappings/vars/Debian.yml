package: for-Debian
only_Debian: true
