def top():
    return {"doubled": lambda text: text * 2}


def role():
    return {"tripled": lambda text: text * 3}
