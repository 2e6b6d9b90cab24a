class FilterModule:
    def filters(self):
        return {name + "name": lambda text, name=name: name + text for name in ("base", "nick")}
