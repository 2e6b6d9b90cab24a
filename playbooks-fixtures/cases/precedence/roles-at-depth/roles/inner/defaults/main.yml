{a: inner_default, c: inner_default, e: inner_default}
