{b: outer_vars, p: outer_vars}
