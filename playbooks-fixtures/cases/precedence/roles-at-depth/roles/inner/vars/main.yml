{b: inner_vars, c: inner_vars}
