"""Seeded Jinja expressions over variables.yml. Most are well typed, and some are wrong on purpose."""

from __future__ import annotations

import random
import re
from dataclasses import dataclass
from pathlib import Path

HOLE = re.compile(r"<([A-Z]+)>")
TYPES = ("STR", "INT", "FLOAT", "BOOL", "LIST", "USERS", "DICT", "TIME")
MISTYPED_SHARE = 0.07
# How an expression stands in its template, in place of the X.
FORMS = ("{{ X }}", "{{ X }}", "{{ [X] }}", "is {{ X }}")
STATEMENTS = (
    "{% if (X) %}yes{% else %}no{% endif %}",
    "{% if enabled %}{{ X }}{% endif %}",
    "{% for each in (X) %}{{ loop.index }}:{{ each }},{% else %}none{% endfor %}",
    "{% for key, value in (X) if key %}{{ value }}{% endfor %}",
    "{% set kept = X %}{{ kept }}",
    "{% set kept %}{{ X }}{% endset %}{{ [kept] }}",
    "{% set all = [] %}{% set _ = all.append(X) %}{{ all }}",
    "{% set space = namespace(n=0) %}{% set space.n = X %}{{ space.n }}",
    "{% macro show(it) %}{{ it }}{% endmacro %}{{ show(X) }}",
    "{% filter upper %}a{{ X }}{% endfilter %}",
    "  {{- X -}}  ",
    "{{ X }}\n",
)


@dataclass(frozen=True)
class Expression:
    text: str
    rule: str
    parts: tuple[Expression, ...] = ()

    def within(self, form: str) -> str:
        return form.replace("X", self.text)

    def with_parts(self) -> list[Expression]:
        return [self, *(inner for part in self.parts for inner in part.with_parts())]


def read_rules() -> dict[str, list[str]]:
    """The rules of grammar.txt by their heading, which is a type, or a type and the word `leaves`."""
    rules: dict[str, list[str]] = {}
    for line in Path(__file__).with_name("grammar.txt").read_text(encoding="utf-8").splitlines():
        if line.endswith(":") and not line.startswith((" ", "#")):
            current = rules.setdefault(line[:-1], [])
        elif line.startswith(" "):
            current.extend(rule.strip() for rule in line.split(" ¦ "))
    return rules


class Generator:
    def __init__(self, seed: int, ip_prefix: str) -> None:
        self.random = random.Random(seed)
        self.rules = read_rules()
        self.ip_prefix = ip_prefix

    def expression(self, kind: str = "ANY", depth: int = 3) -> Expression:
        if kind in TYPES and self.random.random() < MISTYPED_SHARE:
            kind = self.random.choice(("ANY", "ODD"))
        if kind == "ANY" and (depth == 0 or self.random.random() < 0.8):
            kind = self.random.choices((*TYPES, "ODD"), weights=(8, 3, 1, 5, 6, 1, 3, 1, 1))[0]
        is_leaf = depth == 0 or kind not in self.rules
        rule = self.random.choice(self.rules[f"{kind} leaves" if is_leaf else kind])
        parts: list[Expression] = []

        def fill(hole: re.Match[str]) -> str:
            part = self.expression(hole[1], self.random.randrange(max(depth, 1)))
            parts.append(part)
            return f"({part.text})" if part.parts else part.text

        text = HOLE.sub(fill, rule.replace("| @", f"| {self.ip_prefix}"))
        return Expression(text, rule, tuple(parts))

    def form(self) -> str:
        return self.random.choice(STATEMENTS if self.random.random() < 0.2 else FORMS)
