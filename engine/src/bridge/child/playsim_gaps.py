"""Mappings and lists in which some values are unknown. A plugin that reads none of those still has a certain result."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Callable

from playsim_guard import abandon


class Gap:
    """Stands for the unknown value that playsim keeps under this number."""

    def __init__(self, number: int) -> None:
        self.number = number


def checked(value: Any) -> Any:
    if isinstance(value, Gap):
        raise abandon("gap", str(value.number))
    return value


def reading_one(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: checked(method(*args))


def reading_all(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(mapping: Any, *args: Any) -> Any:
        for value in dict.values(mapping):
            checked(value)
        return method(mapping, *args)

    return call


class Guarded(dict):  # type: ignore[type-arg]
    """Ends the call as soon as a gap would leave it, since nothing can watch an `is None` on the gap itself."""

    def __iter__(self) -> Iterator[Any]:
        # Python copies a dictionary without asking it, unless it has its own iterator.
        return super().__iter__()


for name in ("__getitem__", "get", "pop", "setdefault"):
    setattr(Guarded, name, reading_one(getattr(dict, name)))
for name in ("items", "values", "popitem", "copy", "__eq__", "__ne__", "__repr__", "__or__", "__ror__"):
    if hasattr(dict, name):
        setattr(Guarded, name, reading_all(getattr(dict, name)))


class Members:
    """A list that is known in part. It tells whether a text is in it, and any other use ends the call."""

    __class__ = property(lambda self: list)  # type: ignore[assignment]

    def __init__(self, ask: Callable[..., Any], number: int) -> None:
        self._ask, self._number = ask, number

    def __contains__(self, item: Any) -> bool:
        return bool(self._ask("member", self._number, item) if isinstance(item, str) else self._refuse())

    def _refuse(self, *args: Any) -> Any:
        raise abandon("gap", str(self._number))

    __getattr__ = _refuse


for name in (
    "iter reversed len bool getitem setitem delitem eq ne lt le gt ge hash add radd iadd mul rmul imul "
    "repr str format reduce reduce_ex"
).split():
    setattr(Members, f"__{name}__", Members._refuse)
