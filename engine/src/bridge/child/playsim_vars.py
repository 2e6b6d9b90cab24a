"""Asks a vars plugin whether it runs, and what it gives for one group or host."""

from __future__ import annotations

import copy
from typing import Any

from ansible import constants
from ansible.inventory.group import Group
from ansible.inventory.host import Host
from ansible.plugins.loader import vars_loader
from playsim_guard import abandon
from playsim_values import decode, encode

# All else that a group or a host has would show the rest of the inventory, which is not sent.
KNOWN = {"name", "get_name", "base_type", "vars", "get_vars", "set_variable"}
KNOWN_OF_HOST = KNOWN | {"groups", "get_groups", "get_magic_vars"}


class Hidden:
    """Stands for a value that is unknown or secret. Any use of it ends the call."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __deepcopy__(self, memo: Any) -> Hidden:
        return self

    def _refuse(self, *args: Any) -> Any:
        raise abandon("unsupported", f"reads the value of {self._name}")

    __getattr__ = __eq__ = __lt__ = __gt__ = __bool__ = __repr__ = __int__ = __iter__ = __len__ = _refuse
    __getitem__ = __add__ = __radd__ = __hash__ = __fspath__ = _refuse
    __class__ = property(_refuse)  # type: ignore[assignment]


def load(request: Any) -> Any:
    if request["folder"]:
        vars_loader.add_directory(request["folder"])
    plugin = vars_loader.get(request["name"])
    if plugin is None:
        raise LookupError("Ansible finds no such vars plugin")
    return plugin


def runs(request: Any) -> bool:
    plugin = load(request)
    if getattr(plugin, "REQUIRES_ENABLED", False) and not request["enabled"]:
        return False
    if not hasattr(constants, "RUN_VARS_PLUGINS"):
        return True
    try:
        own = plugin.get_option("stage")
    except (AttributeError, KeyError):
        own = None
    if own:
        return own in ("all", request["stage"])
    return bool(request["stage"] != ("task" if constants.RUN_VARS_PLUGINS == "start" else "inventory"))


def make_entity(described: Any, made: list[Any]) -> Any:
    """A real group or host, which ends the call when it is asked for what playsim has not described."""
    base, known = (Host, KNOWN_OF_HOST) if "groups" in described else (Group, KNOWN)
    entity = base(described["name"])
    entity.name = described["name"]
    entity.vars = {
        name: decode(value[0], no_variables) if value else Hidden(name) for name, *value in described["vars"]
    }
    made.append((entity, copy.deepcopy(entity.vars)))
    if base is Host:
        entity.groups = [make_entity(group, made) for group in described["groups"]]

    def attribute(self: Any, name: str) -> Any:
        found = object.__getattribute__(self, name)
        if name in known or name.startswith("_"):
            return found
        raise abandon("unsupported", f"reads '{name}' of a {base.__name__.lower()}")

    entity.__class__ = type(base.__name__, (base,), {"__getattribute__": attribute, "__slots__": ()})
    return entity


def no_variables(*question: Any) -> Any:
    raise abandon("unsupported", "reads a task's variables")


def variables(request: Any, files: Any) -> Any:
    plugin = load(request)
    made: list[Any] = []
    entity = make_entity(request["entity"], made)
    files.set_basedir(request["playbooks"][0] if request["playbooks"] else request["path"])
    try:
        found = plugin.get_vars(files, request["path"], [entity])
    except AttributeError:
        # Older releases go on to the methods that came before `get_vars`.
        if not any(hasattr(plugin, name) for name in ("get_host_vars", "get_group_vars")):
            raise
        raise abandon("unsupported", "has only get_host_vars or get_group_vars") from None
    if any(one.vars != before for one, before in made):
        raise abandon("unsupported", "changes the inventory")
    return encode(found, as_written=True)
