package: for-Suse
only_Suse: true
