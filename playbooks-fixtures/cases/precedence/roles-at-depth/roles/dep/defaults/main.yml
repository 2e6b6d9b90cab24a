{a: dep_default, e: dep_default, g: dep_default}
