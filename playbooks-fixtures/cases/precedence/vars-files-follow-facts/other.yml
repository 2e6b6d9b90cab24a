l: other
