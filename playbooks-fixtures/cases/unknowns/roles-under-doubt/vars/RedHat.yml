{same: 1, differs: 2, pkgs: [b, c]}
