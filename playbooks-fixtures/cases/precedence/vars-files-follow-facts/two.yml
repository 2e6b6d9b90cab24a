{s: 2, chained: c2}
