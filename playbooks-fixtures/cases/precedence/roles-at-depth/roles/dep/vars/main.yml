{b: dep_vars, d: dep_vars}
