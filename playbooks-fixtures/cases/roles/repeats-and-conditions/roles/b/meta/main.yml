dependencies: [{role: base}, {src: base, name: base}, {role: a, when: true}]
