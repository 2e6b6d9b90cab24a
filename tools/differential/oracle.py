"""Render templates with the real Ansible's templar. Runs in that release's Python.

Reads a JSON list of templates. Writes, for each, {"value": ...}, {"error": ...}, or null if JSON cannot hold the result.
"""

from __future__ import annotations

import datetime
import json
import math
import sys
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import ansible.plugins.loader
import ansible.template
from ansible.parsing.dataloader import DataLoader


def plain(value: Any) -> Any:
    """As the recorder writes a task's arguments."""
    if value is None or isinstance(value, (bool, int, str)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, Iterable) else str(value)


def main() -> None:
    warnings.simplefilter("ignore")
    if hasattr(ansible.plugins.loader, "init_plugin_loader"):
        ansible.plugins.loader.init_plugin_loader()
    trust = getattr(ansible.template, "trust_as_template", None)
    loader = DataLoader()
    variables = loader.load_from_file(sys.argv[1], **({"trusted_as_template": True} if trust else {}))
    templar = ansible.template.Templar(loader=loader, variables=variables)

    def render(template: str) -> str:
        try:
            # Setting the variables drops what old releases have cached.
            templar.available_variables = variables
            value = templar.template(trust(template) if trust else template)
        except Exception as error:
            return json.dumps({"error": str(error)})
        try:
            return json.dumps({"value": plain(value)})
        except Exception:
            return "null"

    with open(sys.argv[2], "w") as out:
        out.write("[" + ",".join(map(render, json.load(sys.stdin))) + "]")


if __name__ == "__main__":
    main()
