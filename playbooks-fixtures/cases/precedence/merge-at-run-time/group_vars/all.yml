d: {all: 1}
ansible_local: {a: {c: 1}}
