dependencies: [{role: dep, c: dep_param, vars: {d: dep_keyword}}, {role: dep2, e: "{{ a }}"}]
