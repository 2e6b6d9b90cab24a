"""Write the names that an installed Ansible release knows into engine/data/ansible.tsv.

Run it with that release's Python:

    "$(tools/conformance/conform python 2.21)" tools/catalog.py
"""

from __future__ import annotations

import ast
import importlib
import json
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ansible
import jinja2.defaults
import jinja2.nativetypes
import plugin_options
import release_table
import yaml
from ansible import constants
from ansible.release import __version__
from module_facts import certain_facts, facts_of

TABLE = Path(__file__).resolve().parent.parent / "engine/data/ansible.tsv"
ROOT = Path(ansible.__file__).parent
RELEASE = tuple(int(part) for part in __version__.split(".")[:2])
BUILTIN, REMOVED = "=", "-"
KEYWORD_CLASSES = {
    "Play": "play.Play",
    "Block": "block.Block",
    "Task": "task.Task",
    "Handler": "handler.Handler",
    "Role": "role.include.RoleInclude",
    "RoleMeta": "role.metadata.RoleMetadata",
    "LoopControl": "loop_control.LoopControl",
}
PARTS_OF_ONE_FACT = {"apparmor_facts", "date_time_facts", "lsb_facts", "selinux_facts"}
# Modules that build their names in more steps than `module_facts` follows.
COMPUTED_FACTS = {"ec2_metadata_facts": {"ansible_ec2_*"}}
# Ansible defines or reads these, and lists them nowhere.
FURTHER_VARIABLES = """
ansible_async_dir ansible_check_mode ansible_collection_name ansible_delegated_vars ansible_diff_mode
ansible_failed_result ansible_failed_task ansible_group_priority ansible_index_var ansible_loop ansible_loop_var
ansible_managed ansible_network_os ansible_parent_role_names ansible_parent_role_paths ansible_play_batch
ansible_play_hosts ansible_play_hosts_all ansible_play_name ansible_role_name ansible_search_path
"""
SETTING_KINDS = {"boolean": "bool", "integer": "int", "tmppath": "path"}
SETTING_KINDS.update({kind: kind for kind in ("bool", "int", "float", "list", "path", "pathspec", "pathlist")})


def read_yaml(path: str) -> Any:
    file = ROOT / path
    return yaml.safe_load(file.read_text()) if file.exists() else {}


def plugin_files(folder: str) -> list[Path]:
    return [file for file in (ROOT / folder).rglob("*.py") if file.stem != "__init__"]


def builtin_names(kind: str) -> set[str]:
    if kind == "action":
        # A leading underscore marks a deprecated module, which is called without it.
        return {file.stem.lstrip("_") for file in plugin_files("modules") + plugin_files("plugins/action")}
    if kind not in ("filter", "test"):
        return {file.stem.lstrip("_") for file in plugin_files(f"plugins/{kind}")}
    names = set(getattr(jinja2.defaults, f"DEFAULT_{kind.upper()}S"))
    for file in plugin_files(f"plugins/{kind}"):
        module = importlib.import_module(f"ansible.plugins.{kind}.{file.stem}")
        names.update(getattr(getattr(module, f"{kind.title()}Module")(), f"{kind}s")())
    return names


def plugins() -> Iterator[tuple[str, ...]]:
    routing = read_yaml("config/ansible_builtin_runtime.yml").get("plugin_routing", {})
    for kind in ("action", "filter", "test", "lookup", *plugin_options.KINDS):
        routes = {**routing.get(kind, {}), **(routing.get("modules", {}) if kind == "action" else {})}
        targets = {name: REMOVED if "tombstone" in route else route.get("redirect") for name, route in routes.items()}
        targets.update({name: BUILTIN for name in builtin_names(kind) if targets.get(name) != REMOVED})
        yield from ((kind, name, target) for name, target in targets.items() if target)


def collection_plugins() -> Iterator[tuple[str, ...]]:
    """Every name of the collections whose plugins playsim has, so that a misspelt one is known to be missing."""
    for collection in ("ansible.netcommon", "ansible.utils", "community.crypto", "community.general"):
        folder = ROOT.parent / "ansible_collections" / collection.replace(".", "/")
        routing = read_yaml(str(folder / "meta/runtime.yml")).get("plugin_routing", {})
        for kind in ("filter", "test", "lookup") if folder.is_dir() else ():
            routes = routing.get(kind, {})
            # A plugin whose library is missing is not listed, but has a file of its own name.
            names = {file.stem for file in (folder / "plugins" / kind).glob("[!_]*.*")} | set(routes)
            names |= listed_plugins(kind, collection, folder)
            names -= {name for name, route in routes.items() if "tombstone" in route}
            yield from (("member", f"{kind} {collection}", name) for name in names)


def listed_plugins(kind: str, collection: str, folder: Path) -> set[str]:
    if RELEASE >= (2, 14):
        listed = importlib.import_module("ansible.plugins.list").list_plugins(kind, collection)
        return {name.rsplit(".", 1)[-1] for name in listed}
    names: set[str] = set()
    for file in (folder / "plugins" / kind).glob("[!_]*.py") if kind != "lookup" else ():
        module = importlib.import_module(f"ansible_collections.{collection}.plugins.{kind}.{file.stem}")
        names.update(getattr(getattr(module, f"{kind.title()}Module")(), f"{kind}s")())
    return names


def action_groups() -> Iterator[tuple[str, ...]]:
    for action, groups in read_yaml("config/module_defaults.yml").get("groupings", {}).items():
        yield from (("group", action, group) for group in groups)
    for group, actions in read_yaml("config/ansible_builtin_runtime.yml").get("action_groups", {}).items():
        yield from (("group", action, group) for action in actions if isinstance(action, str))


def keywords() -> Iterator[tuple[str, ...]]:
    for kind, path in KEYWORD_CLASSES.items():
        module, name = path.rsplit(".", 1)
        cls = getattr(importlib.import_module(f"ansible.playbook.{module}"), name)
        attributes = cls.fattributes if hasattr(cls, "fattributes") else cls._valid_attrs
        yield from (("keyword", kind, keyword) for keyword in attributes)


def setting_default(default: Any, kind: str) -> Any:
    if isinstance(default, str) and default.startswith("{{"):
        names = {**vars(constants), "ANSIBLE_HOME": "<home>"}
        default = jinja2.nativetypes.NativeEnvironment().from_string(default).render(names)
    separator = {"pathspec": ":", "pathlist": ",", "list": ","}.get(kind)
    if isinstance(default, str) and separator:
        return [part.strip() for part in default.split(separator)]
    if isinstance(default, str) and kind in ("bool", "int", "float"):
        return yaml.safe_load(default)
    return default


def settings() -> Iterator[tuple[str, ...]]:
    for name, definition in read_yaml("config/base.yml").items():
        if name.startswith("_Z_"):
            continue
        kind = SETTING_KINDS.get(definition.get("type"), "str")
        env = ",".join(entry["name"] for entry in definition.get("env") or [])
        ini = ",".join(f"{entry.get('section', 'defaults')}.{entry['key']}" for entry in definition.get("ini") or [])
        choices = (definition.get("choices") or []) if RELEASE >= (2, 11) else []  # not enforced before
        default = json.dumps(setting_default(definition.get("default"), kind))
        yield "setting", name, kind, env, ini, ",".join(map(str, choices)), default


def strings(*nodes: ast.AST | None) -> Iterator[str]:
    for node in nodes:
        node = getattr(node, "value", node) if type(node).__name__ == "Index" else node  # Python 3.8
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def assigned_facts(assignment: ast.Assign) -> Iterator[str]:
    """The keys that a statement gives to a dictionary whose name ends with `facts`."""

    def holds_facts(node: ast.AST) -> bool:
        name = str(getattr(node, "id", getattr(node, "attr", "")))
        return name.endswith(("facts", "facts_dict")) and name not in PARTS_OF_ONE_FACT

    for target in assignment.targets:
        if isinstance(target, ast.Subscript) and holds_facts(target.value):
            yield from strings(target.slice)
        elif holds_facts(target) and isinstance(assignment.value, ast.Dict):
            yield from strings(*assignment.value.keys)


def facts() -> Iterator[tuple[str, ...]]:
    for file in plugin_files("module_utils/facts"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Assign):
                names = (name for name in assigned_facts(node) if name.isidentifier())
                yield from (("fact", name if name.startswith("ansible_") else f"ansible_{name}") for name in names)


def collection_folders() -> dict[str, Path]:
    folders = sorted(ROOT.parent.glob("ansible_collections/*/*/plugins"))
    return {".".join(folder.parts[-3:-1]): folder.parent for folder in folders}


def module_files() -> dict[str, list[Path]]:
    """The modules and action plugins that each full name can run."""
    files: dict[str, list[Path]] = {}
    redirects: dict[str, list[str]] = {}
    for collection, folder in {"ansible.builtin": ROOT, **collection_folders()}.items():
        is_builtin = folder == ROOT
        for kind in ("modules" if is_builtin else "plugins/modules", "plugins/action"):
            for file in sorted((folder / kind).rglob("*")):
                if file.suffix in (".py", ".ps1") and file.stem != "__init__":
                    parts = file.relative_to(folder / kind).with_suffix("").parts
                    name = file.stem.lstrip("_") if is_builtin else ".".join(parts)
                    files.setdefault(f"{collection}.{name}", []).append(file)
        runtime = read_yaml("config/ansible_builtin_runtime.yml" if is_builtin else str(folder / "meta/runtime.yml"))
        for kind in ("modules", "action"):
            for name, route in (((runtime or {}).get("plugin_routing") or {}).get(kind) or {}).items():
                # A short name that has moved to a collection is looked up under its new name.
                targets = [route[key] for key in ("redirect", "action_plugin") if key in route]
                targets = [target for target in targets if not is_builtin or target.startswith("ansible.builtin.")]
                redirects.setdefault(f"{collection}.{name}", []).extend(targets)

    def reached(name: str, way: tuple[str, ...]) -> list[Path] | None:
        """`None` if a redirect leads out of the package."""
        further = [reached(target, (*way, name)) for target in redirects.get(name, []) if target not in (*way, name)]
        if name not in files and (None in further or not further):
            return None
        return files.get(name, []) + [file for part in further for file in part or []]

    return {name: found for name in {*files, *redirects} for found in [reached(name, ())] if found}


def modules() -> Iterator[tuple[str, ...]]:
    """Every module of the package's collections, and the facts of those that set any."""
    members: dict[str, list[str]] = {}
    for name, files in sorted(module_files().items()):
        namespace, collection, own_name = name.split(".", 2)
        members.setdefault(f"{namespace}.{collection}", []).append(own_name)
        globs = {re.sub(r"[^\w.-]+", "*", glob) for file in files for glob in facts_of(file, ROOT.parent)}
        globs = COMPUTED_FACTS.get(own_name, globs)
        if "*" in globs:
            yield "sets", name, "may", "*"
        elif globs:
            is_certain = len(files) == 1 and files[0].suffix == ".py" and certain_facts(files[0]) == globs
            yield "sets", name, "always" if is_certain else "may", " ".join(sorted(globs))
    for collection, folder in collection_folders().items():
        version = json.loads((folder / "MANIFEST.json").read_text())["collection_info"]["version"]
        yield "collection", collection, version
        yield from (("modules", collection, name) for name in members.get(collection, []))


def own_variables() -> Iterator[tuple[str, ...]]:
    """The variables that settings and the plugins for reaching a host read, and those that Ansible defines."""
    names = {name for names in constants.MAGIC_VARIABLE_MAPPING.values() for name in names}
    names |= {name for _, name in internal_variables()} | set(FURTHER_VARIABLES.split())
    names |= {entry["name"] for setting in read_yaml("config/base.yml").values() for entry in setting.get("vars") or []}
    for folder in [ROOT, *collection_folders().values()]:
        for kind in ("connection", "become", "shell", "cliconf", "httpapi", "netconf", "doc_fragments"):
            for file in (folder / "plugins" / kind).glob("*.py"):
                names.update(re.findall(r"^[ -]*-[ {]+name: *(ansible_\w+)", file.read_text(), re.MULTILINE))
    return (("own", name) for name in names if name.startswith("ansible_"))


def internal_variables() -> Iterator[tuple[str, ...]]:
    names = getattr(constants, "INTERNAL_STATIC_VARS", None)
    return (("internal", name) for name in names or importlib.import_module("ansible.cli.inventory").INTERNAL_VARS)


def main() -> None:
    warnings.simplefilter("ignore")
    # This comes first, since it also makes the collections importable.
    rows = set(plugin_options.rows({"ansible.builtin": ROOT, **collection_folders()}, RELEASE))
    tables = [plugins, collection_plugins, action_groups, keywords, settings, facts]
    tables += [modules, own_variables, internal_variables]
    release_table.replace(TABLE, "{}.{}".format(*RELEASE), rows.union(*(table() for table in tables)))


if __name__ == "__main__":
    main()
