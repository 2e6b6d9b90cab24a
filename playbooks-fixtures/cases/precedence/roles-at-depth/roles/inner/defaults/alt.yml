{a: alt_default}
