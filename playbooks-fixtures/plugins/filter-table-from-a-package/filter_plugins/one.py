import tables


class FilterModule:
    def filters(self):
        return tables.top()
