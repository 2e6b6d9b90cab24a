v: dyn
