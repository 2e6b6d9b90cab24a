{later: other, stage: two}
