of_kind: 1
