package: for-Gentoo
only_Gentoo: true
