"""Record what the real ansible-inventory prints, for the test of `playsim inventory`. See README.md."""

from __future__ import annotations

import json
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from conform import FIXTURES, RELEASES, Case, ansible_python
from recordings import name_for

CASES = [
    "inventories/*",
    "cases/inventory/[b-j]*",
    "cases/inventory/[r-z]*",
    "cases/precedence/group-*",
    "cases/precedence/hash-behaviour-merge",
    "cases/precedence/vars-directories",
    "cases/precedence/vars-file-extensions",
    "cases/input/ini-*",
    "cases/input/group-cycle",
    "cases/input/undefined-child-group",
    "cases/vault/inline-values",
]
ACTIONS = [["--list"], ["--list", "--export", "--yaml"], ["--graph"]]
SHARED_FLAGS = {"-i", "--vault-password-file", "--playbook-dir"}


def listings(folder: Path, version: str) -> Iterator[str]:
    case = Case(folder)
    flags = [word for pair in zip(case.args, case.args[1:]) if pair[0] in SHARED_FLAGS for word in pair]
    with tempfile.TemporaryDirectory() as scratch:
        case.root = Path(shutil.copytree(folder, Path(scratch) / "case"))  # Ansible may write a cache
        for action in ACTIONS:
            done = case.run([ansible_python(version).with_name("ansible-inventory"), *flags, *action], 60)
            listing = {"case": str(folder.relative_to(FIXTURES)), "args": flags + action, "status": done.returncode}
            yield json.dumps({**listing, "stdout": done.stdout.replace(str(case.root), "$ROOT")})


def main() -> None:
    folders = [folder for pattern in CASES for folder in sorted(FIXTURES.glob(pattern)) if folder.is_dir()]
    # Releases that print the same share a line.
    releases: dict[str, list[str]] = {}
    for folder in folders:
        for version in RELEASES:
            for listing in listings(folder, version):
                releases.setdefault(listing, []).append(version)
    lines = (json.dumps({"releases": name_for(names), **json.loads(listing)}) for listing, names in releases.items())
    (FIXTURES / "inventories/listings.jsonl").write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    main()
