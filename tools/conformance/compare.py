"""Judge a prediction against a recording of the real Ansible. tests/conformance/judge.rs does the same in Rust."""

from __future__ import annotations

import fnmatch
import glob
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

Event = dict[str, Any]

AGREE, UNDECIDED, WRONG = range(3)
COMPARED = ("args", "value", "content", "delegate_to")


@dataclass
class Score:
    """Recorded tasks by how they were predicted. A task that was only predicted can add to `wrong`."""

    agree: int = 0
    undecided: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)
    verdicts: int = 0  # run, skip or fail was stated and right, whatever the values
    recorded: int = 0

    def add(self, other: Score) -> None:
        self.agree += other.agree
        self.undecided += other.undecided
        self.wrong += other.wrong
        self.verdicts += other.verdicts
        self.recorded += other.recorded


def brief(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 160 else text[:160] + "..."


def canonical(value: Any) -> str:
    """Sorts values, and loop items by what they resolve to."""
    is_item = isinstance(value, dict) and "status" in value
    return json.dumps([value["status"], value.get("args")] if is_item else value, sort_keys=True)


def worst(judgements: Iterable[tuple[int, str]]) -> tuple[int, str]:
    return max(judgements, key=lambda judgement: judgement[0], default=(AGREE, ""))


def fits(text: str, parts: list[str | None]) -> bool:
    """Whether a text is the known parts in order, with anything in place of each None."""
    return fnmatch.fnmatchcase(text, "".join("*" if part is None else glob.escape(part) for part in parts))


def judge_value(real: Any, ours: Any, path: str) -> tuple[int, str]:
    if isinstance(ours, dict) and "$unknown" in ours:
        if isinstance(real, str) and "parts" in ours and not fits(real, ours["parts"]):
            return WRONG, f"{path}: Ansible {brief(real)}, predicted the parts {brief(ours['parts'])}"
        return UNDECIDED, f"{path} is unknown: {brief(ours['$unknown'])}"
    if isinstance(real, list) and isinstance(ours, dict) and "$any_order" in ours:
        real, ours = sorted(real, key=canonical), sorted(ours["$any_order"], key=canonical)
    if isinstance(real, dict) and isinstance(ours, dict):
        # An unknown value may turn out to be `omit`, which removes its key.
        extra = [
            key for key in ours if key not in real and not (isinstance(ours[key], dict) and "$unknown" in ours[key])
        ]
        missing = [key for key in real if key not in ours]
        if extra or missing and "$more" not in ours:
            return WRONG, f"{path}: keys missing {missing}, keys extra {extra}"
        return worst(judge_value(real.get(key), ours[key], f"{path}.{key}") for key in ours)
    if isinstance(real, list) and isinstance(ours, list) and len(real) == len(ours):
        return worst(judge_value(a, b, f"{path}[{at}]") for at, (a, b) in enumerate(zip(real, ours)))
    if type(real) is type(ours) and real == ours:
        return AGREE, ""
    if isinstance(real, str) and isinstance(ours, str):
        at = max(0, next((i for i, (a, b) in enumerate(zip(real, ours)) if a != b), min(len(real), len(ours))) - 40)
        real, ours, path = real[at:], ours[at:], f"{path}[{at}:]" if at else path
    return WRONG, f"{path}: Ansible {brief(real)}, predicted {brief(ours)}"


def judge(real: Event, ours: Event) -> tuple[int, str]:
    """One task, or one loop item."""
    status, predicted = real["status"], ours.get("status")
    if status == "fail" and predicted in ("run", "maybe") and ours.get("may_fail"):
        return UNDECIDED, "fails; predicted that it may"
    if predicted != status and (predicted != "maybe" or status == "fail"):
        return WRONG, f"Ansible: {status} {real.get('msg', '')}; predicted: {predicted} {ours.get('msg', '')}"
    found = [(UNDECIDED, "predicted maybe")] if predicted == "maybe" else []
    if status == "fail" and real.get("ignored", False) != ours.get("ignored", False):
        found.append((WRONG, f"ignored: Ansible {real['ignored']}"))
    items = ours.get("items")
    if "items" in real and isinstance(items, dict) and "$any_order" in items:
        real, items = dict(real, items=sorted(real["items"], key=canonical)), sorted(items["$any_order"], key=canonical)
    if "items" in real and not (status == "skip" and items is None):
        if isinstance(items, dict) and "$unknown" in items:
            found.append((UNDECIDED, "the loop is unknown"))
        elif not isinstance(items, list) or len(items) != len(real["items"]):
            found.append((WRONG, f"Ansible looped {len(real['items'])} times, predicted {brief(items)}"))
        else:
            for at, pair in enumerate(zip(real["items"], items)):
                level, why = judge(*pair)
                found.append((level, f"item {at}: {why}"))
    elif status == "run":
        found += [judge_value(real[name], ours.get(name), name) for name in COMPARED if name in real]
    return worst(found)


def place(event: Event) -> tuple[str | None, int | str]:
    return (event["file"], event["line"]) if event["file"] else (None, event["action"].rsplit(".", 1)[-1])


def align(real: list[Event], ours: list[Event], must_happen: Callable[[Event], bool]) -> dict[int, int]:
    """Pair events at the same place, in order, so that the fewest are wrong (a weighted common subsequence)."""
    if [place(event) for event in real] == [place(event) for event in ours]:
        return {at: at for at in range(len(real))}
    positions = defaultdict(list)
    for at, event in enumerate(ours):
        positions[place(event)].append(at)
    best: list[tuple[int, Any]] = [(0, None)] * (
        len(ours) + 1
    )  # Fenwick tree of (gain, chain of pairs) over prefixes of `ours`

    def best_before(end: int) -> tuple[int, Any]:
        found: tuple[int, Any] = (0, None)
        while end:
            found, end = max(found, best[end], key=lambda entry: entry[0]), end & end - 1
        return found

    for i, event in enumerate(real):
        for j in reversed(positions[place(event)]):
            gain, chain = best_before(j)
            gain += 1000 * must_happen(ours[j]) + (1002, 1001, 1)[judge(event, ours[j])[0]]
            at = j + 1
            while at < len(best):
                if gain > best[at][0]:
                    best[at] = (gain, (i, j, chain))
                at += at & -at
    pairs, chain = {}, best_before(len(ours))[1]
    while chain:
        i, j, chain = chain
        pairs[i] = j
    return pairs


def by_play_and_host(events: list[Event]) -> dict[tuple[int, str], list[Event]]:
    groups = defaultdict(list)
    for event in events:
        if event["type"] == "task" and event["action"].rsplit(".", 1)[-1] != "meta":
            groups[event["play"], event["host"]].append(event)
    return groups


def label(key: tuple[int, str], event: Event) -> str:
    return "play {} {} {}:{}".format(*key, *place(event))


def compare(recording: list[Event], prediction: list[Event], blind: bool, settled: list[str]) -> Score:
    """`blind`: the prediction was made without the assumptions that the recording ran under.
    `settled`: names of tasks that have to be exact even so.

    A blind prediction holds while no host has failed, so it is judged up to the first failure.
    """
    cut = False
    if blind:
        failures = [at for at, e in enumerate(recording) if e.get("status") == "fail" and not e["ignored"]]
        cut = bool(failures) or recording[-1]["outcome"] == "error"
        recording = recording[: failures[0] + 1] if failures else recording
    real_groups, our_groups, score = by_play_and_host(recording), by_play_and_host(prediction), Score()
    opaque_plays = [event["play"] for event in prediction if event["type"] == "task" and event.get("opaque")]

    def must_happen(event: Event) -> bool:
        return event["status"] in (("run", "fail") if blind or opaque_plays else ("run", "fail", "skip"))

    for key in sorted(real_groups.keys() | our_groups.keys()):
        real, ours = real_groups.get(key, []), our_groups.get(key, [])
        pairs = align(real, ours, must_happen)
        # An opaque task excuses missing tasks after it on its host, and missing hosts in later plays.
        opaque = not ours and any(play < key[0] for play in opaque_plays)
        score.recorded += len(real)
        for at, event in enumerate(real):
            if at in pairs:
                level, why = judge(event, ours[pairs[at]])
                score.verdicts += event["status"] == ours[pairs[at]]["status"]
                opaque = opaque or any(before.get("opaque") for before in ours[: pairs[at] + 1])
            else:
                level, why = UNDECIDED if opaque else WRONG, f"Ansible: {event['status']}; not predicted"
            if level == UNDECIDED and event["name"] in settled:
                level, why = WRONG, f"{why}, though it follows from what is known"
            if level == AGREE:
                score.agree += 1
            else:
                (score.undecided if level == UNDECIDED else score.wrong).append(f"{label(key, event)}: {why}")
        paired = set(pairs.values())
        judged = ours[: max(paired, default=-1) + 1] if cut else ours
        for at, event in enumerate(judged):
            if at not in paired and must_happen(event):
                score.wrong.append(f"{label(key, event)}: predicted {event['status']}; Ansible never got there")
            elif at not in paired and not blind and event["status"] == "maybe":
                score.undecided.append(f"{label(key, event)}: predicted maybe; Ansible never got there")
    return score
