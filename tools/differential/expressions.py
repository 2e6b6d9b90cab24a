"""Compare playsim with the real Ansible on generated expressions. Exits 1 if they disagree on any."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from conform import CACHE, GENERATED_AT, RELEASES, ansible_python
from grammar import Expression, Generator
from judge import AGREE, UNDECIDED, WRONG, judge_value

HERE = Path(__file__).resolve().parent
VARIABLES = HERE / "variables.yml"
ONCE_WRONG = HERE / "once-wrong.txt"

Verdict = tuple[int, str]


def brief(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 160 else text[:160] + "..."


def run(command: list[Any], folder: Path, stdin: str = "") -> subprocess.CompletedProcess[str]:
    env = {"PATH": os.defpath, "HOME": str(folder), "LANG": "C.UTF-8", "TZ": "UTC", "PYTHONHASHSEED": "0"}
    env["PYTHONPYCACHEPREFIX"] = str(CACHE / "pycache")
    return subprocess.run(command, cwd=folder, env=env, input=stdin, capture_output=True, encoding="utf-8", check=False)


def ask_ansible(templates: list[str], version: str, folder: Path) -> list[dict[str, Any] | None]:
    answers = folder / "answers.json"
    done = run([ansible_python(version), HERE / "oracle.py", VARIABLES, answers], folder, json.dumps(templates))
    if done.returncode:
        sys.exit(f"Ansible {version} could not be asked:\n{done.stderr[-2000:]}")
    return list(json.loads(answers.read_text()))


def ask_playsim(templates: list[str], version: str, folder: Path, binary: Path) -> list[dict[str, Any]]:
    tasks = [{"debug": {"msg": template}, "ignore_errors": True} for template in templates]
    play = {"hosts": "all", "gather_facts": False, "vars_files": [str(VARIABLES)], "tasks": tasks}
    (folder / "site.yml").write_text("---\n" + json.dumps([play], indent=1))
    flags = ["--format", "jsonl", "--ansible-version", version]
    done = run([binary, "plan", "-i", "host,", "site.yml", *flags], folder)
    events = [event for event in map(json.loads, done.stdout.split("\n")[:-1]) if event["type"] == "task"]
    if len(events) != len(templates):
        sys.exit(f"playsim stopped at {templates[len(events)]}\n{done.stderr[-2000:]}")
    return events


def judge(real: dict[str, Any] | None, ours: dict[str, Any]) -> Verdict:
    if real is None:
        return UNDECIDED, "Ansible's result is not data"
    if ours["status"] == "fail":
        return (AGREE, "") if "error" in real else (WRONG, f"Ansible {brief(real['value'])}, predicted {ours['msg']}")
    if "value" in real:
        return judge_value(real["value"], ours["args"].get("msg"))
    if ours.get("may_fail"):
        return UNDECIDED, f"fails; predicted {brief(ours['args'].get('msg'))}"
    return WRONG, f"Ansible fails with {brief(real['error'])}, predicted {brief(ours['args'].get('msg'))}"


def compare_all(templates: list[str], version: str, binary: Path) -> list[Verdict]:
    with tempfile.TemporaryDirectory() as name:
        ours = ask_playsim(templates, version, Path(name), binary)
        return list(map(judge, ask_ansible(templates, version, Path(name)), ours))


def show_smallest(wrong: list[tuple[str, Expression]], version: str, options: argparse.Namespace) -> None:
    """Prints the smallest part of each expression that still disagrees, once for each rule of the grammar."""
    templates = sorted({part.within(form) for form, whole in wrong for part in whole.with_parts()})
    verdicts = dict(zip(templates, compare_all(templates, version, options.binary)))
    by_rule: dict[str, list[str]] = {}
    for form, whole in wrong:
        parts = [part for part in whole.with_parts() if verdicts[part.within(form)][0] == WRONG] or [whole]
        smallest = min(parts, key=lambda part: len(part.text))
        by_rule.setdefault(smallest.rule, []).append(smallest.within(form))
    for found in sorted(by_rule.values(), key=len, reverse=True)[: options.show]:
        template = min(found, key=len)
        print(f"{len(found):5} like {template}\n      {verdicts[template][1]}")


def check(version: str, options: argparse.Namespace) -> bool:
    generator = Generator(options.seed, "" if version == "2.9" else "ansible.utils.")
    drawn: dict[str, tuple[str, Expression]] = {}
    while len(drawn) < options.count:
        form, expression = generator.form(), generator.expression()
        drawn[expression.within(form)] = form, expression
    for template in ONCE_WRONG.read_text(encoding="utf-8").splitlines():
        spelt = template.replace("| @", f"| {generator.ip_prefix}")
        drawn[spelt] = "X", Expression(spelt, spelt)
    verdicts = compare_all(list(drawn), version, options.binary)
    counts = Counter(verdict for verdict, _ in verdicts)
    print(f"{version}: {counts[AGREE]} agree, {counts[UNDECIDED]} unknown, {counts[WRONG]} disagree", flush=True)
    if options.unknowns:
        for why, count in Counter(why for verdict, why in verdicts if verdict == UNDECIDED).most_common(options.show):
            print(f"{count:5} {why}")
    if counts[WRONG]:
        show_smallest([pair for pair, found in zip(drawn.values(), verdicts) if found[0] == WRONG], version, options)
    return not counts[WRONG]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: Path(path).resolve(), help="the playsim to judge")
    parser.add_argument("--version", choices=RELEASES, action="append", help="may be repeated")
    parser.add_argument("--count", type=int, default=10_000, help="different expressions for each release")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", type=int, default=20, help="kinds of disagreement to print")
    parser.add_argument("--unknowns", action="store_true", help="also print why playsim said unknown")
    options = parser.parse_args()
    passed = [check(version, options) for version in RELEASES if version in (options.version or GENERATED_AT)]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
