{same: 1, differs: 1, pkgs: [a]}
