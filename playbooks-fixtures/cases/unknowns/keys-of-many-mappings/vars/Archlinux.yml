package: for-Archlinux
only_Archlinux: true
