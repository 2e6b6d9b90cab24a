"""Values between playsim and this release's Python types. wire.rs is the other end, and describes the format."""

from __future__ import annotations

import datetime
from collections.abc import ItemsView, Iterator, KeysView, Mapping, MutableMapping, ValuesView
from typing import Any, Callable

import ansible.template
from ansible.vars.hostvars import HostVars, HostVarsVars
from jinja2 import Undefined
from markupsafe import Markup
from playsim_gaps import Gap, Guarded, Members
from playsim_guard import abandon

Ask = Callable[..., Any]
DEEPEST = 100

# Since 2.19 text has tags in place of subclasses, and only trusted text is a template.
TAGGED = hasattr(ansible.template, "trust_as_template")
TEXT_TYPES: dict[str, Any] = {"markup": Markup}
if TAGGED:
    from ansible._internal._templating._jinja_common import UndefinedMarker
    from ansible._internal._templating._utils import Omit
else:
    from ansible.parsing.yaml.objects import AnsibleUnicode
    from ansible.utils.unsafe_proxy import AnsibleUnsafeText

    Omit = object()
    TEXT_TYPES.update(unsafe=AnsibleUnsafeText, yaml=AnsibleUnicode)
    if hasattr(ansible.template, "NativeJinjaText"):
        TEXT_TYPES.update(native=ansible.template.NativeJinjaText)

SEQUENCE_TYPES: dict[str, Any] = {
    "list": list,
    "tuple": tuple,
    "set": set,
    "generator": lambda items: (item for item in items),
    "dict_keys": lambda items: dict.fromkeys(items).keys(),
    "dict_values": lambda items: dict(enumerate(items)).values(),
    "dict_items": lambda items: dict(items).items(),
}
SEQUENCE_TAGS = (
    (list, "list"),
    (tuple, "tuple"),
    ((set, frozenset), "set"),
    (Iterator, "generator"),
    (KeysView, "dict_keys"),
    (ValuesView, "dict_values"),
    (ItemsView, "dict_items"),
)


class Remote(Mapping):  # type: ignore[type-arg]
    """A mapping whose entries playsim works out when they are read."""

    def __init__(self, ask: Ask, view: Any) -> None:
        self.ask, self.view = ask, view

    def __getitem__(self, key: Any) -> Any:
        found = self.ask("get", self.view, key) if isinstance(key, str) else []
        return decode(found[0], self.ask) if found else self.missing(key)

    def missing(self, key: Any) -> Any:
        raise KeyError(key)

    def __contains__(self, key: Any) -> bool:
        return isinstance(key, str) and bool(self.ask("has", self.view, key))

    def __iter__(self) -> Iterator[str]:
        return iter(self.ask("keys", self.view))

    def __len__(self) -> int:
        return len(self.ask("keys", self.view))

    def __repr__(self) -> str:
        return repr(dict(self))

    def __deepcopy__(self, memo: Any) -> Any:
        return self


class AllHosts(Remote, HostVars):
    def missing(self, key: Any) -> Any:
        return undefined(f"hostvars has no host {key!r}")


class OneHost(Remote, HostVarsVars):
    pass


class Variables(Remote, MutableMapping):  # type: ignore[type-arg]
    """The task's variables as they are written, with what a plugin sets on top."""

    # Plugins, and the templar of 2.9, check that it is a dictionary.
    __class__ = property(lambda self: dict)  # type: ignore[assignment]

    def __init__(self, ask: Ask, own: Any = ()) -> None:
        super().__init__(ask, "raw")
        self.own = dict(own)

    def __getitem__(self, key: Any) -> Any:
        return self.own[key] if key in self.own else super().__getitem__(key)

    def __contains__(self, key: Any) -> bool:
        return key in self.own or super().__contains__(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self.own[key] = value

    def __delitem__(self, key: Any) -> None:
        raise abandon("unsupported", "deletes a variable")

    def __bool__(self) -> bool:
        return True

    def copy(self) -> Variables:
        return Variables(self.ask, self.own)

    def __deepcopy__(self, memo: Any) -> Any:
        return self.copy()


def undefined(message: str) -> Any:
    if TAGGED:
        return UndefinedMarker(hint=message, _no_template_source=True)
    return ansible.template.AnsibleUndefined(hint=message)


def decode(wire: Any, ask: Ask, guards_gaps: bool = False) -> Any:
    if not isinstance(wire, list):
        return wire
    tag, *parts = wire
    if tag in SEQUENCE_TYPES:
        return SEQUENCE_TYPES[tag]([decode(part, ask, guards_gaps) for part in parts])
    if tag == "dict":
        entries = {decode(key, ask): decode(item, ask, guards_gaps) for key, item in zip(parts[::2], parts[1::2])}
        return Guarded(entries) if guards_gaps and any(isinstance(item, Gap) for item in entries.values()) else entries
    if tag == "members":
        is_guarded = ask("guards members")
        return Members(ask, parts[0]) if is_guarded else [decode(part, ask) for part in parts[1:]]
    if tag == "view":
        return {"hostvars": AllHosts, "vars": Remote}.get(parts[0], OneHost)(ask, parts[0])
    if tag == "template":
        return ansible.template.trust_as_template(parts[0]) if TAGGED else decode(parts[0], ask)
    makers: dict[str, Any] = {
        "int": int,
        "float": float,
        "bytes": bytes.fromhex,
        "range": range,
        "date": datetime.date.fromisoformat,
        "datetime": datetime.datetime.fromisoformat,
        "timedelta": lambda seconds, microseconds: datetime.timedelta(0, seconds, microseconds),
        "gap": Gap,
        "omit": lambda: Omit,
        "undefined": undefined,
    }
    return (makers.get(tag) or TEXT_TYPES.get(tag, str))(*parts)


def is_template(text: str) -> bool:
    """Whether Ansible renders a text that is a variable's value."""
    return bool(ansible.template.is_trusted_as_template(text)) if TAGGED else not hasattr(text, "__UNSAFE__")


def encode(value: Any, depth: int = 0, as_written: bool = False) -> Any:
    """With `as_written`, it is a variable's definition, whose texts may be templates."""
    if depth == DEEPEST:
        raise abandon("unsupported", f"gives a value nested more than {DEEPEST} deep")
    if isinstance(value, Undefined):
        if TAGGED and hasattr(value, "_marker_captured_exception"):
            raise value._marker_captured_exception
        return ["undefined", value._undefined_message]
    if value is None or isinstance(value, bool):
        return value
    if value is Omit:
        return ["omit"]
    if isinstance(value, str):
        if not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value):
            raise abandon("unsupported", "gives text that is not Unicode")
        text = next(([tag, value] for tag, kind in TEXT_TYPES.items() if isinstance(value, kind)), value)
        return ["template", text] if as_written and is_template(value) else text
    if isinstance(value, int):
        return int(value) if abs(value) < 2**63 else ["int", str(int(value))]
    if isinstance(value, float):
        return ["float", repr(float(value))]
    if isinstance(value, bytes):
        return ["bytes", bytes.hex(value)]
    if isinstance(value, datetime.date):
        return ["datetime" if isinstance(value, datetime.datetime) else "date", value.isoformat()]
    if isinstance(value, datetime.timedelta):
        return ["timedelta", value.days * 86400 + value.seconds, value.microseconds]
    if isinstance(value, Remote) and not isinstance(value, Variables):
        return ["view", value.view]
    if isinstance(value, Gap):
        return ["gap", value.number]
    if isinstance(value, Mapping):
        entries = dict.items(value) if isinstance(value, Guarded) else value.items()
        return ["dict", *(encode(part, depth + 1, as_written) for entry in entries for part in entry)]
    if isinstance(value, range):
        return ["range", value.start, value.stop, value.step]
    for kind, tag in SEQUENCE_TAGS:
        if isinstance(value, kind):
            return [tag, *(encode(item, depth + 1, as_written) for item in value)]
    raise abandon("unsupported", f"gives an object of the type {type(value).__name__}")
