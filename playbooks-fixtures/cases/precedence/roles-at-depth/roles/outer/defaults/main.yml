{a: outer_default, d: outer_default, e: outer_default}
