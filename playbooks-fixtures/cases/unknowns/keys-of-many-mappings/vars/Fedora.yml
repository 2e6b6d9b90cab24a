package: for-Fedora
only_Fedora: true
