"""The options of the connection, become and shell plugins of an installed release, as rows for catalog.py."""

from __future__ import annotations

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.playbook.play_context import PlayContext
from ansible.plugins.loader import fragment_loader
from ansible.utils.plugin_docs import get_docstring

KINDS = ("connection", "become", "shell")
# The options whose values playsim states. Of the others it only needs to know whether they fail.
STATED = {"host", "remote_addr", "port", "remote_user", "become_user"}
TYPES = {"int": "int", "integer": "int", "str": "str", "string": "str"}


def option_rows(plugin: str, options: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    for name, option in options.items():
        variables = [entry["name"] for entry in option.get("vars") or []]
        variables = [one for one in variables if one.startswith("ansible_") and one.isidentifier()]
        stated = option if name in STATED else {}
        env = [entry["name"] for entry in stated.get("env") or []]
        ini = [f"{entry['section']}.{entry['key']}" for entry in stated.get("ini") or []]
        choices = (option.get("choices") or []) if option.get("type") in (None, "str", "string") else []
        default = stated.get("default") if name not in ("host", "remote_addr") else None
        if variables or stated:
            lists = (",".join(map(str, names)) for names in (variables, env, ini, choices))
            yield "option", plugin, name, TYPES.get(option.get("type"), "any"), *lists, str(default or "")


def context_rows() -> Iterator[tuple[str, ...]]:
    """The variables that every task renders, whichever plugins it has. Here the first one wins, so they are reversed."""
    attributes = getattr(PlayContext, "fattributes", None) or PlayContext._valid_attrs
    for name, variables in constants.MAGIC_VARIABLE_MAPPING.items():
        if name in attributes:
            kind = attributes[name].isa if attributes[name].isa in ("int", "bool") else "any"
            yield "option", "context", name, kind, ",".join(reversed(variables)), "", "", "", ""


def rows(folders: dict[str, Path], release: tuple[int, ...]) -> Iterator[tuple[str, ...]]:
    if release >= (2, 15):
        importlib.import_module("ansible.plugins.loader").init_plugin_loader()
    yield from context_rows()
    for collection, folder in folders.items():
        for kind in KINDS:
            for file in (folder / "plugins" / kind).glob("[!_]*.py"):
                yield "member", f"{kind} {collection}", file.stem
                options = (get_docstring(str(file), fragment_loader)[0] or {}).get("options") or {}
                if release == (2, 9) and file.stem == "ssh":
                    del options["port"]["default"]  # which the plugin never reads
                yield from option_rows(f"{kind} {collection}.{file.stem}", options)
