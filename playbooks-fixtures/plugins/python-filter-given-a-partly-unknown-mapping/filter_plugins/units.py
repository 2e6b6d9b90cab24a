class FilterModule:
    def filters(self):
        return {"is_on": lambda unit: unit["enabled"]}
