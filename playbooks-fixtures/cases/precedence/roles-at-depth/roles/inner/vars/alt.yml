{g: alt_vars}
