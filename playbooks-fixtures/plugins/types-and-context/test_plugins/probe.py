class TestModule:
    def tests(self):
        return {"longer_than": lambda value, length=1: len(value) > length}
