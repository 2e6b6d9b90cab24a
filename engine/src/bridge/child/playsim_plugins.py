"""Finds and calls a plugin through Ansible's own loaders and templar."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Sequence
from typing import Any

import ansible.plugins.loader as loaders
import ansible.template
import jinja2
import playsim_vars
from ansible.errors import AnsibleUndefinedVariable
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib
from ansible.utils import collection_loader
from playsim_gaps import Members
from playsim_guard import abandon
from playsim_values import TAGGED, Ask, Remote, Variables, decode, encode

with_context = getattr(jinja2, "pass_context", None) or jinja2.contextfilter


def spare_members(context: Any, variables: Variables) -> None:
    """A context searches each list for templates. One that is known in part has none, and cannot be walked."""
    resolve = context.resolve_or_missing

    def resolve_or_missing(name: str) -> Any:
        written = variables[name] if name in variables else None
        return written if type(written) is Members else resolve(name)

    context.resolve_or_missing = resolve_or_missing


def refuse_vault(*args: Any, **kwargs: Any) -> None:
    raise abandon("unsupported", "opens a vault itself")


def accept_remote_variables() -> None:
    """Since 2.19 a template takes only a real dictionary of variables, and copies it."""
    from ansible._internal._templating import _jinja_bits

    real = _jinja_bits._flatten_and_lazify_vars

    def layers(variables: Any) -> Any:
        return (
            [*real(variables.own), Remote(variables.ask, "vars")]
            if isinstance(variables, Variables)
            else real(variables)
        )

    _jinja_bits._flatten_and_lazify_vars = layers


class Plugins:
    def __init__(self) -> None:
        if hasattr(loaders, "init_plugin_loader"):
            loaders.init_plugin_loader()
        VaultLib.decrypt_and_get_vault_id = refuse_vault
        if TAGGED:
            accept_remote_variables()
        self.files = DataLoader()
        self.folders: Any = None
        self.playbooks: Any = None
        self.tables: dict[str, Any] = {}
        # One for each call in progress. Making one loads every filter in 2.9, so they are kept.
        self.idle: list[Any] = []

    def look_in(self, folders: Any) -> None:
        if folders == self.folders:
            return
        self.folders, self.idle = folders, []
        for kind, folder in folders:
            loader = getattr(loaders, f"{kind}_loader")
            loader.add_directory(folder)
            getattr(loader, "_cached_non_collection_wrappers", {}).clear()

    def look_beside(self, playbooks: Any) -> None:
        if playbooks == self.playbooks:
            return
        self.playbooks, self.idle = playbooks, []
        if hasattr(collection_loader, "AnsibleCollectionConfig"):
            collection_loader.AnsibleCollectionConfig.playbook_paths = playbooks
        else:
            collection_loader.set_collection_playbook_paths(playbooks)

    def call(self, request: Any, ask: Ask) -> Any:
        self.look_beside(request["playbooks"])
        questions = {
            "table": lambda: encode(self.table(request["of"], request["path"])),
            "runs": lambda: playsim_vars.runs(request),
            "vars": lambda: playsim_vars.variables(request, self.files),
        }
        if request["kind"] not in questions:
            return self.call_in_template(request, ask)
        try:
            return ["value", questions[request["kind"]]()]
        except Exception as error:
            return failure(error)

    def table(self, kind: str, path: str) -> list[str]:
        """The names of the filters or tests in one file."""
        if path not in self.tables:
            # Under a name of its own, since Ansible's loader would take a module that it finds for loaded.
            name = f"ansible.plugins.{kind}.playsim_{len(self.tables)}_{os.path.basename(path)[:-3]}"
            spec: Any = importlib.util.spec_from_file_location(name, path)
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            self.tables[path] = module
        plugin = getattr(self.tables[path], f"{kind.title()}Module", None)
        return list(getattr(plugin(), f"{kind}s")()) if plugin else []

    def call_in_template(self, request: Any, ask: Ask) -> Any:
        """The plugin runs inside a template, where it finds the context that it would find in a task."""
        self.look_in(request["folders"])
        self.files.set_basedir(request["basedir"])
        idle, answers = self.idle, []
        templar = idle.pop() if idle else ansible.template.Templar(loader=self.files)
        variables = templar.available_variables = Variables(ask)

        def inside(context: Any, _: Any) -> str:
            spare_members(context, variables)
            try:
                answers.append(["value", encode(self.invoke(request, ask, context, templar, variables))])
            except Exception as error:
                answers.append(failure(error))
            return ""

        getattr(templar, "_engine", templar).environment.filters["playsim_call"] = with_context(inside)
        template = "{{ _playsim | playsim_call }}"
        variables["_playsim"] = 0
        try:
            templar.template(ansible.template.trust_as_template(template) if TAGGED else template)
        except Exception as error:
            answers.append(failure(error))
        finally:
            idle.append(templar)
        return answers[0]

    def invoke(self, request: Any, ask: Ask, context: Any, templar: Any, variables: Variables) -> Any:
        variables.own.clear()
        kind, name = request["kind"], request["name"]
        args = [decode(arg, ask, request["has_gaps"]) for arg in request["args"]]
        kwargs = {key: decode(arg, ask, request["has_gaps"]) for key, arg in request["kwargs"]}
        environment = context.environment
        if kind == "filter":
            return environment.call_filter(name, args[0], args[1:], kwargs, context=context)
        if kind == "test":
            # Jinja2 2 hands a test no context.
            extra = {"context": context} if hasattr(jinja2, "pass_context") else {}
            return environment.call_test(name, args[0], args[1:], kwargs, **extra)
        plugin = loaders.lookup_loader.get(name, loader=self.files, templar=templar)
        if plugin is None:
            raise LookupError("Ansible finds no such lookup")
        found = plugin.run(args, variables=variables, **kwargs)
        is_list = isinstance(found, Sequence) and not isinstance(found, (str, bytes))
        if not is_list and hasattr(loaders, "init_plugin_loader"):
            raise TypeError(f"a lookup has to give a list, not {type(found).__name__}")
        return found


def failure(error: BaseException) -> Any:
    # Since 2.19 the plugin's own exception comes wrapped.
    while type(error).__name__.startswith("AnsibleTemplatePlugin") and error.__cause__:
        error = error.__cause__
    if isinstance(error, (AnsibleUndefinedVariable, jinja2.UndefinedError)):
        return ["undefined", printable(error)]
    return ["error", f"{type(error).__name__}: {printable(error)}"]


def printable(error: BaseException) -> str:
    return "".join(str(error)).encode("utf-8", "replace").decode()
