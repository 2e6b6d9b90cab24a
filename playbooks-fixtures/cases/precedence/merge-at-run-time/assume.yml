complete: true
facts: [{values: {ansible_local: {a: {b: 1}}}}]
