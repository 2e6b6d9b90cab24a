dependencies: [{role: dep, tags: d}]
