class TestModule:
    def tests(self):
        return dict(zip(["_".join(["is", "short"])], [lambda text: len(text) < 4]))
