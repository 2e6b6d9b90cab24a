{s: 1, chained: c1}
