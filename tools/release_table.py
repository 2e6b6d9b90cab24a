"""A table whose rows hold in some releases. What releases share stands once.

A line has tab-separated fields. The last has a character for each release: `x` where the row holds, else `.`.
"""

from __future__ import annotations

from pathlib import Path

RELEASES = ["2.9", *(f"2.{minor}" for minor in range(12, 22))]
# Rows of these kinds that differ only in their last field share a line, with spaces between.
PACKED = {"modules"}


def read(path: Path) -> dict[tuple[str, ...], set[str]]:
    table = {}
    for line in path.read_text().splitlines() if path.exists() else []:
        *head, last, marks = line.split("\t")
        for one in last.split(" ") if head[0] in PACKED else [last]:
            table[(*head, one)] = {release for release, mark in zip(RELEASES, marks) if mark == "x"}
    return table


def replace(path: Path, release: str, rows: set[tuple[str, ...]]) -> None:
    """Makes `rows` all that holds in one release."""
    table = {row: releases - {release} for row, releases in read(path).items()}
    for row in rows:
        table.setdefault(row, set()).add(release)
    lines: dict[tuple[str, str, str], list[str]] = {}
    for (*head, last), releases in sorted(table.items()):
        marks = "".join("x" if one in releases else "." for one in RELEASES)
        if releases:
            lines.setdefault(("\t".join(head), "" if head[0] in PACKED else last, marks), []).append(last)
    texts = (f"{head}\t{' '.join(lasts)}\t{marks}\n" for (head, _, marks), lasts in lines.items())
    path.write_text("".join(sorted(texts)), encoding="ascii")
