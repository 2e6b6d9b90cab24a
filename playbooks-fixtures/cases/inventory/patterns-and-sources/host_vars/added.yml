hv: 1
