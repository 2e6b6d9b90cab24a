import copy
import json


class FilterModule:
    def filters(self):
        return {
            "enabled": lambda units: {name: unit for name, unit in units.items() if unit.get("enabled")},
            "names": lambda unit: sorted(unit),
            "by_key": lambda unit: unit["domain"] is None,
            "by_get": lambda unit: unit.get("domain") is None,
            "by_values": lambda unit: any(value is None for value in unit.values()),
            "by_copy": lambda unit: {**unit}["domain"] is None,
            "by_deep_copy": lambda unit: copy.deepcopy(dict(unit))["domain"] is None,
            "by_json": lambda unit: "null" in json.dumps(unit),
            "by_text": lambda unit: "None" in str(unit),
            "by_equality": lambda unit: unit == {"enabled": True, "domain": None},
        }
