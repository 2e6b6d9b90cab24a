"""A case's recordings. Releases that did the same share one file, named as in `2.9,2.12-2.16.jsonl`."""

from __future__ import annotations

import json
from itertools import groupby
from pathlib import Path

from judge import Event

ORDER = ["2.9", *(f"2.{minor}" for minor in range(12, 22))]


def releases_in(name: str) -> list[str]:
    spans = (span.split("-") for span in name.split(","))
    return [release for ends in spans for release in ORDER[ORDER.index(ends[0]) : ORDER.index(ends[-1]) + 1]]


def name_for(releases: list[str]) -> str:
    spans = [list(span) for is_named, span in groupby(ORDER, lambda release: release in releases) if is_named]
    return ",".join(span[0] if len(span) == 1 else f"{span[0]}-{span[-1]}" for span in spans)


def events_in(text: str) -> list[Event]:
    return [json.loads(line) for line in text.split("\n") if line]


def behaviour(text: str) -> str:
    """A recording without the wording of errors, which is not judged."""
    return json.dumps([{key: value for key, value in event.items() if key != "msg"} for event in events_in(text)])


def read(folder: Path) -> dict[str, str]:
    """The text of each release's recording."""
    return {release: path.read_text() for path in folder.glob("*.jsonl") for release in releases_in(path.stem)}


def write(folder: Path, texts: dict[str, str]) -> None:
    """Of recordings that are equal, the newest release's is kept."""
    alike: dict[str, list[str]] = {}
    for release in sorted(texts, key=ORDER.index):
        alike.setdefault(behaviour(texts[release]), []).append(release)
    files = {folder / f"{name_for(releases)}.jsonl": texts[releases[-1]] for releases in alike.values()}
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text)
    for outdated in set(folder.glob("*.jsonl")) - set(files):
        outdated.unlink()
