"""Compare playsim with the real Ansible on generated projects. Exits 1 if they disagree on any."""

from __future__ import annotations

import argparse
import hashlib
import json
import sys
from pathlib import Path

from conform import CACHE, GENERATED_AT, RELEASES, Case, check
from project import Project


def recorded_case(seed: int, version: str) -> Case:
    """The folder is named by its contents, so each project is recorded once."""
    project = Project(seed, has_bare_include=version == "2.9")
    spec = {"about": f"Generated from the seed {seed}", "args": project.args, "versions": [version]}
    files = {**project.files, "case.json": json.dumps(spec)}
    folder = CACHE / "layouts" / version / f"{seed}-{hashlib.sha256(json.dumps(files).encode()).hexdigest()[:8]}"
    if (folder / "expected" / f"{version}.jsonl").exists():
        return Case(folder)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    case = Case(folder)
    case.record([version])
    return case


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the playsim to judge")
    parser.add_argument("--version", choices=RELEASES, action="append", help="may be repeated")
    parser.add_argument("--count", type=int, default=200, help="projects for each release")
    parser.add_argument("--seed", type=int, default=1, help="of the first project; the others count on from it")
    parser.add_argument("--show", type=int, default=2, help="problems printed for each project")
    parser.set_defaults(undecided=0)
    options = parser.parse_args()
    versions = [version for version in RELEASES if version in (options.version or GENERATED_AT)]
    seeds = range(options.seed, options.seed + options.count)
    if not check([recorded_case(seed, version) for seed in seeds for version in versions], options):
        sys.exit(f"The projects are in {CACHE / 'layouts'}")


if __name__ == "__main__":
    main()
