import datetime
import random
from collections.abc import Mapping

import jinja2

with_context = getattr(jinja2, "pass_context", None) or jinja2.contextfilter


@with_context
def from_context(context, name):
    return context[name]


def made(kind):
    return {
        "tuple": (1, "a"),
        "big": 2**70,
        "float": 1e22,
        "moment": datetime.datetime(2024, 2, 29, 6, 30),
        "span": datetime.timedelta(days=-1, microseconds=5),
        "keys": {1: None, 2.5: True},
        "lazy": (n * n for n in range(3)),
        "braces": "{{ word }}",
    }[kind]


class FilterModule:
    def filters(self):
        return {
            "same": lambda value: value,
            "is_unsafe": lambda value: hasattr(value, "__UNSAFE__"),
            "kinds": lambda value: [isinstance(value, kind) for kind in (str, int, list, tuple, Mapping)],
            "is_missing": lambda value: isinstance(value, jinja2.Undefined),
            "head": lambda values: values[0],
            "pick": lambda mapping, key: mapping.get(key, "absent"),
            "seeded": lambda seed: random.Random(seed).randint(0, 1000),
            "from_context": from_context,
            "made": made,
        }
