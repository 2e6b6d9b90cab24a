"""Find the facts that a module can return, by reading its source. Nothing is run.

The answer is a set of globs, in which `*` stands for what the source does not show. The analysis ignores control flow,
and takes methods and attributes of one name for the same. Both can only add to the answer.
"""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

KEY = "ansible_facts"
ANY = frozenset("*")
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# What an action plugin reads its host's variables from.
INPUTS = {"task_vars", "use_vars", "hostvars", "variables", "_task_vars"}
# Functions that leave a dictionary as it is.
READERS = {"exit_json", "fail_json", "dict", "len", "str", "bool", "isinstance", "iteritems", "dumps", "deepcopy"}
READERS |= {"update", "format", "log", "debug", "sorted", "list"}


class Source:
    """One parsed file, indexed by the names of its functions and attributes."""

    def __init__(self, path: Path) -> None:
        self.path, self.tree = path, ast.parse(path.read_bytes())
        self.functions: dict[str, list[Any]] = defaultdict(list)
        self.attributes: dict[str, list[Any]] = defaultdict(list)
        self.mentions: list[Any] = []
        for node in ast.walk(self.tree):
            for child in ast.iter_child_nodes(node):
                child.parent = node  # type: ignore[attr-defined]
            if isinstance(node, FUNCTIONS):
                self.functions[node.name].append(node)
            elif isinstance(node, ast.Attribute):
                self.attributes[node.attr].append(node)
            elif isinstance(node, ast.Name) and isinstance(scope_of(node), ast.ClassDef):
                self.attributes[node.id].append(node)
            elif (isinstance(node, ast.keyword) and node.arg == KEY) or text_of(node) == KEY:
                self.mentions.append(node)


parse = lru_cache(maxsize=2000)(Source)


@lru_cache(maxsize=None)
def outline(path: Path, packages: Path) -> tuple[bool, tuple[Path, ...]]:
    """Whether a file may name the key, and the helpers that it imports. Most files need no more than this."""
    text, found = path.read_text(errors="replace"), []
    statements = r"^[ \t]*(?:from +([\w.]+) +import *(\([^)]*\)|(?:.*\\\n)*.*)|import +([\w.]+))"
    for origin, members, plain in re.findall(statements, text, re.MULTILINE):
        name = (origin or plain).lstrip(".")
        dots = len(origin or plain) - len(name)
        base = (path.parents[dots - 1] if dots else packages).joinpath(*name.split("."))
        for stem in [base, *(base / member for member in re.findall(r"\w+", members))]:
            found += [file for file in (Path(f"{stem}.py"), stem / "__init__.py") if is_helper(file, packages)]
    return KEY in text, tuple(found)


@lru_cache(maxsize=None)
def is_helper(file: Path, packages: Path) -> bool:
    # The base of all action plugins returns the discovered interpreter, whatever the module.
    is_base = file == packages / "ansible/plugins/action/__init__.py"
    return not is_base and bool({"module_utils", "plugin_utils", "action"} & set(file.parts)) and file.is_file()


def with_helpers(path: Path, packages: Path) -> list[Path]:
    files = [path]
    for file in files:
        files += [helper for helper in dict.fromkeys(outline(file, packages)[1]) if helper not in files]
    return files


def text_of(node: Any) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def parent_of(node: Any) -> Any:
    return node.parent.parent if type(node.parent).__name__ == "Index" else node.parent  # Python 3.8


def index_of(node: Any) -> Any:
    return node.slice.value if type(node.slice).__name__ == "Index" else node.slice


def scope_of(node: Any) -> Any:
    node = node.parent
    return node if isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Module)) else scope_of(node)


def last_name(node: Any) -> str:
    return str(getattr(node, "id", getattr(node, "attr", "")))


def is_input(node: Any) -> bool:
    return any(last_name(part) in INPUTS for part in ast.walk(node))


def union(parts: Iterable[Iterable[str]]) -> set[str]:
    return {glob for part in parts for glob in part}


class Analysis:
    """Follows the dictionaries that end up under the key, through one module and its helpers."""

    def __init__(self, files: list[Path]) -> None:
        self.files = files
        self.seen: set[Any] = set()

    def is_new(self, *step: Any) -> bool:
        """The answer is one union, so a step that is taken again adds nothing."""
        return step not in self.seen and not self.seen.add(step)  # type: ignore[func-returns-value]

    def functions(self, call: ast.Call) -> list[Any]:
        return [function for file in self.files for function in parse(file).functions.get(last_name(call.func), ())]

    def occurrences(self, node: Any) -> list[Any]:
        """Each place that names the same variable or attribute."""
        if isinstance(node, ast.Attribute):
            return [other for file in self.files for other in parse(file).attributes.get(node.attr, ())]
        name, scope = getattr(node, "id", None) or node.arg, scope_of(node)
        while True:
            found = [other for other in ast.walk(scope) if isinstance(other, ast.Name) and other.id == name]
            found += [other for other in ast.walk(scope) if isinstance(other, ast.arg) and other.arg == name]  # type: ignore[misc]
            if isinstance(scope, ast.Module) or any(is_binding(other) for other in found):
                return found
            scope = scope_of(scope)

    def returned_at(self, mention: Any) -> set[str]:
        parent = parent_of(mention)
        if isinstance(mention, ast.keyword):
            return self.keys(mention.value)
        if isinstance(parent, ast.Dict) and mention in parent.keys:
            return self.keys(parent.values[parent.keys.index(mention)])
        if isinstance(parent, ast.Subscript):
            return set() if is_input(parent.value) else self.added_at(parent)
        if isinstance(parent, ast.Call) and last_name(parent.func) == "setdefault":
            return union(map(self.keys, parent.args[1:])) | self.added_at(parent)
        is_read = isinstance(parent, ast.Compare) or last_name(getattr(parent, "func", None)) in ("get", "pop")
        return set() if is_read else set(ANY)

    def keys(self, node: Any, position: int | None = None) -> set[str]:
        """The keys of an expression, or of the item at a position of the tuple that it gives."""
        if not self.is_new("keys", node, position) or isinstance(node, ast.Constant):
            return set()
        if position is not None and isinstance(node, ast.Dict):
            return set()
        if isinstance(node, (ast.IfExp, ast.BoolOp)):
            options = node.values if isinstance(node, ast.BoolOp) else [node.body, node.orelse]
            return union(self.keys(option, position) for option in options)
        if isinstance(node, (ast.Name, ast.Attribute)):
            places = self.occurrences(node)
            if not any(map(is_binding, places)):
                return set(ANY)
            if position is not None:
                return union(self.assigned_at(place, position) for place in places if is_binding(place))
            return union(map(self.added_at, places))
        if isinstance(node, ast.Call) and last_name(node.func) not in ("dict", "deepcopy"):
            functions = self.functions(node)
            returns = [part for function in functions for part in ast.walk(function) if isinstance(part, ast.Return)]
            return union(self.keys(one.value, position) for one in returns if one.value) if functions else set(ANY)
        if position is not None:
            fits = isinstance(node, ast.Tuple) and position < len(node.elts)
            return self.keys(node.elts[position]) if fits else set(ANY)
        if isinstance(node, ast.Call):
            return self.arguments(node)
        if isinstance(node, ast.Dict):
            return union(self.globs(key) if key else self.keys(value) for key, value in zip(node.keys, node.values))
        return self.globs(node.key) if isinstance(node, ast.DictComp) else set(ANY)

    def arguments(self, call: ast.Call) -> set[str]:
        """The keys that `dict` or `update` is given."""
        named = union([named.arg] if named.arg else self.keys(named.value) for named in call.keywords)
        return named | union(map(self.keys, call.args))

    def assigned_at(self, target: Any, position: int | None = None) -> set[str]:
        parent = target.parent
        if isinstance(parent, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
            return self.keys(parent.value, position) if parent.value else set()
        if isinstance(parent, ast.Tuple) and isinstance(parent.parent, ast.Assign) and position is None:  # type: ignore[attr-defined]
            return self.keys(parent.parent.value, parent.elts.index(target))  # type: ignore[attr-defined]
        return set(ANY)

    def added_at(self, place: Any) -> set[str]:
        """The keys that a dictionary gains at one place that names it."""
        parent = place.parent
        if not self.is_new("added", place):
            return set()
        if is_binding(place):
            return self.assigned_at(place)
        if isinstance(parent, ast.Subscript) and parent.value is place:
            return self.globs(index_of(parent)) if is_binding(parent) else set()
        if isinstance(parent, ast.Attribute) and parent.attr in ("update", "setdefault"):
            call = place.parent.parent
            if not isinstance(call, ast.Call):
                return set(ANY)
            return self.arguments(call) if parent.attr == "update" else self.globs(call.args[0])
        if isinstance(parent, ast.Assign):
            aliases = [target for target in parent.targets if isinstance(target, (ast.Name, ast.Attribute))]
            return union(self.added_through(alias) for alias in aliases)
        call = place.parent.parent if isinstance(parent, ast.keyword) and parent.arg not in (None, KEY) else parent
        if isinstance(call, ast.Call) and place is not call.func and last_name(call.func) not in READERS:
            parameters = [parameter_for(place, call, function) for function in self.functions(call)]
            return union(self.added_through(one) if one else ANY for one in parameters or [None])
        return set()

    def added_through(self, alias: Any) -> set[str]:
        return union(self.added_at(place) for place in self.occurrences(alias) if not is_binding(place))

    def globs(self, node: Any, depth: int = 0) -> set[str]:
        """What a key can be."""
        if isinstance(node, ast.Constant):
            return set() if node.value is None else {str(node.value)}
        if isinstance(node, ast.JoinedStr):
            return {"".join(text_of(part) or "*" for part in node.values)}
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod) and text_of(node.left):
            return {re.sub(r"%(\(\w+\))?[-\d.]*\w", "*", text_of(node.left) or "")}
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
            return {a + b for a in self.globs(node.left, depth) for b in self.globs(node.right, depth)}
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "format":
            return {re.sub(r"\{[^}]*\}", "*", text_of(node.func.value) or "*")}
        if isinstance(node, (ast.Name, ast.Attribute)) and depth < 4:
            bindings = [place for place in self.occurrences(node) if is_binding(place)]
            values = [getattr(place.parent, "value", None) for place in just_before(node, bindings) or bindings]
            return union(self.globs(value, depth + 1) for value in values or [None])
        return set(ANY)


def is_binding(node: Any) -> bool:
    return isinstance(node, ast.arg) or isinstance(getattr(node, "ctx", None), ast.Store)


def just_before(use: Any, bindings: list[Any]) -> list[Any]:
    """The binding in the statement right before a use, which hides all others."""
    while not isinstance(use, ast.stmt):
        use = use.parent
    block = getattr(use.parent, "body", [])  # type: ignore[attr-defined]
    earlier = block[: block.index(use)][-1:] if use in block else []
    return [place for place in bindings if isinstance(place.parent, ast.Assign) and place.parent in earlier]


def parameter_for(argument: Any, call: ast.Call, function: Any) -> Any:
    parameters = [one for one in function.args.args if one.arg not in ("self", "cls")]
    if argument in call.args:
        return dict(enumerate(parameters)).get(call.args.index(argument))
    return next((one for one in parameters if one.arg == argument.parent.arg), None)


def may_run(node: Any, files: list[Path]) -> bool:
    """A helper serves many modules, and each calls only some of its functions."""
    scope = scope_of(node)
    if node in parse(files[0]).mentions or not isinstance(scope, FUNCTIONS) or scope.name.startswith("__"):
        return True
    use = re.compile(rf"(?<!def )\b{scope.name}\b")
    return any(use.search(file.read_text(errors="replace")) for file in files)


def powershell_facts(text: str) -> Iterator[str]:
    text = re.sub(r"<#.*?#>|^\s*#[^\n]*", "", text, flags=re.DOTALL | re.MULTILINE)
    for after in re.split(rf"\b{KEY}\b", text, flags=re.IGNORECASE)[1:]:
        member, table = re.match(r"\.(\w+)\b(?!\()", after), re.match(r"\s*=\s*@\{", after)
        if member:
            yield member[1]
        elif table:
            depth = 1
            for brace, key in re.findall(r"([{}])|([^\s;{}]+)\s*=", after[table.end() :]):
                depth += {"{": 1, "}": -1}.get(brace, 0)
                if depth == 0:
                    break
                if key and depth == 1:
                    yield key if key.isidentifier() else "*"
        else:
            yield "*"


def facts_of(path: Path, packages: Path) -> set[str]:
    """`packages` is the folder that holds `ansible` and `ansible_collections`."""
    if path.suffix == ".ps1":
        return set(powershell_facts(path.read_text(errors="replace")))
    files = with_helpers(path, packages)
    try:
        mentions = [one for file in files if outline(file, packages)[0] for one in parse(file).mentions]
        return union(Analysis(files).returned_at(one) for one in mentions if may_run(one, files))
    except SyntaxError:
        return set(ANY)


def certain_facts(path: Path) -> set[str]:
    """The names that a module sets whenever it succeeds: those on the straight way to its only exit."""
    nodes = list(ast.walk(parse(path).tree))
    exits: list[Any] = [node for node in nodes if isinstance(node, ast.Call) and last_name(node.func) == "exit_json"]
    flags = [node.value for node in nodes if isinstance(node, ast.keyword) and node.arg == "supports_check_mode"]
    if len(exits) != 1 or [getattr(flag, "value", None) for flag in flags] != [True]:
        return set()
    given = {named.arg: named.value for named in exits[0].keywords}
    if KEY in given:
        return literal_keys(given[KEY])
    result, statement = last_name(given.get(None)), exits[0].parent
    names: set[str] = set()
    block = getattr(statement.parent, "body", [])
    for earlier in block[: block.index(statement)] if statement in block and result else []:
        if not any(isinstance(node, ast.Name) and node.id == result for node in ast.walk(earlier)):
            continue
        target = earlier.targets[0] if isinstance(earlier, ast.Assign) else None
        keys: list[str | None] = []
        while isinstance(target, ast.Subscript):
            target, keys = target.value, [text_of(index_of(target)), *keys]
        if last_name(target) != result or not keys:
            names = set()
        elif keys[0] == KEY:
            names = names | {keys[1] or "*"} if keys[1:] else literal_keys(earlier.value)
    return names


def literal_keys(node: Any) -> set[str]:
    if isinstance(node, ast.Call) and last_name(node.func) == "dict":
        return {named.arg for named in node.keywords if named.arg}
    return {text_of(key) or "*" for key in getattr(node, "keys", [])}
