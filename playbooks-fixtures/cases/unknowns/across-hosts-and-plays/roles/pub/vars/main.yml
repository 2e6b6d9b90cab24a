pv: 1
