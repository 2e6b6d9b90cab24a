"""Seeded Ansible projects. Each variable's value names its source, and probe tasks print them all."""

from __future__ import annotations

import json
import random
from collections.abc import Sequence
from typing import Any

Data = dict[str, Any]

HOSTS = ("h1", "h2", "h3")
GROUPS = ("alpha", "beta", "gamma", "delta")
ROLES = ("r1", "r2", "r3")
NAMES = ("a", "b", "c", "d")
TAGS = ("red", "green", "blue")
PROBE = " ".join(f"{name}={{{{ {name} | d('-') }}}}" for name in (*NAMES, "item", "role_name"))
PROBE += " {{ table | d({}) | dictsort | map('join', ':') | join(',') }} {{ group_names | join(',') }}"
OTHER_PROBES = (
    "{{ hostvars.h1.a | d('-') }} {{ hostvars.h2.b | d('-') }}",
    "{{ ansible_play_hosts | join(',') }} {{ ansible_play_batch | join(',') }}",
    "{{ ansible_role_names | d([]) | sort | join(',') }} {{ ansible_parent_role_names | d([]) | join(',') }}",
)
CONDITIONS = ("inventory_hostname != 'h2'", "'alpha' in group_names", "a is defined", "c is not defined", "false")
PLACEMENTS: tuple[Data, ...] = ({"run_once": True}, {"delegate_to": "h1"}, {"loop": ["i", "j"]})
TASK_LISTS = ("pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always")


def as_yaml(items: list[Data], indent: str = "") -> str:
    """Block style down to each task, so that tasks have lines of their own."""
    lines = []
    for item in items:
        for at, (key, value) in enumerate(item.items()):
            start = f"{indent}{'  ' if at else '- '}{key}:"
            is_nested = key in TASK_LISTS and value
            lines.append(
                f"{start}\n{as_yaml(value, indent + '    ')}" if is_nested else f"{start} {json.dumps(value)}\n"
            )
    return "".join(lines) or "[]\n"


class Project:
    def __init__(self, seed: int, has_bare_include: bool) -> None:
        self.random = random.Random(seed)
        self.has_bare_include = has_bare_include
        self.files: dict[str, str] = {}
        self.count = 0
        self.write_inventory()
        for at, role in enumerate(ROLES):
            self.write_role(role, ROLES[at + 1 :])
        self.write_playbook()
        settings = {"hash_behaviour = merge": 0.15, "private_role_vars = true": 0.1, "force_handlers = true": 0.1}
        self.files["ansible.cfg"] = "\n".join(
            ["[defaults]", *(s for s, share in settings.items() if self.chance(share))]
        )
        self.args = ["-i", "inventory/hosts", "site.yml", *self.flags()]

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def some(self, options: Sequence[str], most: int = 2) -> list[str]:
        return self.random.sample(options, self.random.randint(1, min(most, len(options))))

    def label(self, kind: str) -> str:
        self.count += 1
        return f"{kind}{self.count}"

    def variables(self, source: str) -> Data:
        found: Data = {name: source for name in self.some(NAMES)}
        if "d" in found and self.chance(0.3):
            found["d"] += "+{{ a | d('-') }}"
        if self.chance(0.2):
            found["table"] = {self.random.choice("xyz"): source}
        return found

    def write_variables(self, path: str) -> None:
        variables = self.variables(path.rsplit(".", 1)[0])
        self.files[path] = "".join(f"{name}: {json.dumps(value)}\n" for name, value in variables.items())

    def write_inventory(self) -> None:
        order = self.random.sample(GROUPS, len(GROUPS))
        groups: Data = {"all": {"hosts": {h: self.variables(h) if self.chance(0.3) else {} for h in HOSTS}}}
        for at, group in enumerate(order):
            children = [child for child in order[at + 1 :] if self.chance(0.3)]
            groups[group] = {"hosts": {h: {} for h in self.some(HOSTS)}, "children": {c: {} for c in children}}
        for group, body in groups.items():
            body["vars"] = self.variables(group) if self.chance(0.5) else {}
            if group != "all" and self.chance(0.2):
                body["vars"]["ansible_group_priority"] = self.random.randint(0, 3)
        self.files["inventory/hosts"] = "---\n" + json.dumps(groups, indent=1) if self.chance(0.5) else as_ini(groups)
        for base in ("inventory/", ""):
            for owner in ("all", *GROUPS, *HOSTS):
                path = f"{base}{'host' if owner in HOSTS else 'group'}_vars/{owner}"
                if self.chance(0.2):
                    for ending in self.random.choice(([".yml"], [""], ["/1.yml", "/2.yml"])):
                        self.write_variables(path + ending)

    def keywords(self, share: float = 0.2) -> Data:
        found: Data = {}
        if self.chance(share):
            found["vars"] = self.variables(self.label("vars"))
        if self.chance(share):
            found["tags"] = self.some((*TAGS, *TAGS, *TAGS, "always", "never"))
        if self.chance(share):
            found["when"] = self.random.choice(CONDITIONS)
        return found

    def probe(self) -> Data:
        return {"name": self.label("probe"), "debug": {"msg": PROBE}}

    def plain_task(self, folder: str) -> Data:
        kind = self.random.choices(
            ("probe", "other", "notify", "fact", "file", "fail", "group"), (8, 2, 3, 2, 1, 1, 1)
        )[0]
        if kind == "file":
            name = self.label("loaded") + ".yml"
            self.write_variables(f"{folder}vars/{name}")
            return {"include_vars": name}
        if kind == "fail":
            return {"fail": {}, "when": f"inventory_hostname == '{self.random.choice(HOSTS)}'"}
        if kind == "group":
            return {"group_by": {"key": self.random.choice(GROUPS)}}
        task: Data = {"set_fact": self.variables(self.label("fact"))} if kind == "fact" else self.probe()
        if kind == "other":
            task["debug"]["msg"] = self.random.choice(OTHER_PROBES)
        if kind == "notify":
            own = [f"{folder.split('/')[1]} handler"] if folder else []
            task.update(changed_when=True, notify=self.some(["first", "second", "topic", *own]))
        if self.chance(0.15):
            task.update(self.random.choice(PLACEMENTS))
        return task

    def inclusion(self, folder: str, roles: Sequence[str], depth: int) -> Data:
        actions = ["include_tasks", "import_tasks", *["include"] * self.has_bare_include]
        action = self.random.choice(actions + ["include_role", "import_role"] * bool(roles))
        if action.endswith("role"):
            args: Any = {"name": self.random.choice(roles)}
            for option, value in (("tasks_from", "other"), ("allow_duplicates", False)):
                if self.chance(0.2):
                    args[option] = value
            if action == "include_role" and self.chance(0.3):
                args["public"] = True
        else:
            args = self.label("part") + ".yml"
            self.files[f"{folder}tasks/{args}" if folder else args] = as_yaml(self.tasks(folder, roles, depth - 1))
        task = {action: args}
        if action.startswith("include_"):
            if self.chance(0.25):
                task[action] = {**(args if action == "include_role" else {"file": args}), "apply": self.keywords(0.6)}
            if self.chance(0.15):
                task["loop"] = ["m", "n"]
        return task

    def tasks(self, folder: str, roles: Sequence[str], depth: int, most: int = 2) -> list[Data]:
        found: list[Data] = []
        for _ in range(self.random.randint(1, most)):
            draw = self.random.random() if depth else 1
            if draw < 0.3:
                found.append({**self.inclusion(folder, roles, depth), **self.keywords(0.35)})
            elif draw < 0.42:
                parts = ["block", *(part for part in ("rescue", "always") if self.chance(0.4))]
                found.append({**{part: self.tasks(folder, roles, depth - 1) for part in parts}, **self.keywords(0.35)})
            elif draw < 0.45:
                found.append({"meta": "flush_handlers"})
            else:
                found.append({**self.keywords(), **self.plain_task(folder)})
        return found

    def role_entry(self, role: str) -> Data:
        parameters = self.variables(self.label("parameter")) if self.chance(0.25) else {}
        return {"role": role, **parameters, **self.keywords()}

    def write_role(self, role: str, later: Sequence[str]) -> None:
        folder = f"roles/{role}/"
        for part in ("defaults", "vars"):
            if self.chance(0.7 if part == "defaults" else 0.4):
                self.write_variables(f"{folder}{part}/main.yml")
        meta = {"dependencies": [self.role_entry(other) for other in later if self.chance(0.3)]}
        self.files[folder + "meta/main.yml"] = json.dumps({**meta, "allow_duplicates": self.chance(0.15)})
        self.files[folder + "tasks/main.yml"] = as_yaml(self.tasks(folder, later, 1))
        self.files[folder + "tasks/other.yml"] = as_yaml([self.probe()])
        self.files[folder + "handlers/main.yml"] = as_yaml([{**self.probe(), "name": f"{role} handler"}])

    def play(self) -> Data:
        patterns = ("all",) * 6 + ("alpha:beta", "all:!gamma", "delta", "h3,h1", "all:&beta")
        play: Data = {"hosts": self.random.choice(patterns), "gather_facts": False}
        if self.chance(0.4):
            play["vars"] = self.variables(self.label("play"))
        if self.chance(0.15):
            play["tags"] = self.some(TAGS, 1)
        if self.chance(0.25):
            play["vars_files"] = [self.label("listed") + ".yml"]
            self.write_variables(play["vars_files"][0])
        if self.chance(0.15):
            play["serial"] = 2
        if self.chance(0.25):
            play["pre_tasks"] = self.tasks("", ROLES, 1, most=1)
        if self.chance(0.7):
            play["roles"] = [self.role_entry(self.random.choice(ROLES)) for _ in range(self.random.randint(1, 2))]
        play["tasks"] = self.tasks("", ROLES, 2) + self.tasks("", ROLES, 2)
        play["post_tasks"] = [{**self.probe(), "tags": ["always"]}]
        play["handlers"] = [{**self.probe(), "name": "first"}, {**self.probe(), "name": "second", "listen": "topic"}]
        return play

    def write_playbook(self) -> None:
        plays = [self.play()]
        if self.chance(0.2):
            self.files["second.yml"] = as_yaml([self.play()])
            plays.append({"import_playbook": "second.yml", **self.keywords(0.4)})
        elif self.chance(0.15):
            plays.append(self.play())
        self.files["site.yml"] = as_yaml(plays)

    def flags(self) -> list[str]:
        options = (
            (0.25, "--tags", ",".join(self.some((*TAGS, "untagged", "tagged", "never"), 3))),
            (0.2, "--skip-tags", ",".join(self.some((*TAGS, "always"), 1))),
            (0.15, "--extra-vars", json.dumps(self.variables("extra"))),
            (0.1, "--limit", self.random.choice(("alpha", "h2,h3", "!h1"))),
        )
        return [word for share, *words in options if self.chance(share) for word in words]


def as_ini(groups: Data) -> str:
    lines = []
    for group, body in groups.items():
        lines.append(f"[{group}]")
        for host, variables in body["hosts"].items():
            lines.append(" ".join([host, *(f'{name}="{value}"' for name, value in variables.items())]))
        lines += [f"[{group}:children]", *body.get("children", ()), f"[{group}:vars]"]
        lines += [f"{name}={value}" for name, value in body["vars"].items()]
    return "\n".join(lines) + "\n"
