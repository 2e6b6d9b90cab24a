- include: part.yml
  vars: {a: include}
