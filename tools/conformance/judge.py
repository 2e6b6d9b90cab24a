"""Asks the judge in tools/judge, which `cargo test` uses too."""

from __future__ import annotations

import functools
import json
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Event = dict[str, Any]

AGREE, UNDECIDED, WRONG = range(3)
SURROGATES = {code: f"<surrogate {code:x}>" for code in range(0xD800, 0xE000)}
TURN = threading.Lock()


@dataclass
class Score:
    recorded: int = 0
    agree: int = 0
    verdicts: int = 0
    undecided: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)

    def add(self, other: Score) -> None:
        for name, amount in vars(other).items():
            setattr(self, name, getattr(self, name) + amount)


@functools.cache
def running_judge() -> subprocess.Popen[str]:
    command = ["cargo", "run", "--quiet", "--locked", "--package", "playsim-judge"]
    return subprocess.Popen(
        command, cwd=Path(__file__).parent, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    )


def exact(value: Any) -> Any:
    """With each number that the judge's parser would round or refuse turned into a string that stands for it."""
    if isinstance(value, dict):
        return {key: exact(item) for key, item in value.items()}
    if isinstance(value, list):
        return [exact(item) for item in value]
    is_inexact = isinstance(value, float) or (isinstance(value, int) and abs(value) >= 2**63)
    return f"<number {value + 0!r}>" if is_inexact else value


def ask(**question: Any) -> Any:
    line = json.dumps(exact(question), ensure_ascii=False).translate(SURROGATES)
    with TURN:
        judge = running_judge()
        assert judge.stdin and judge.stdout
        print(line, file=judge.stdin, flush=True)
        return json.loads(judge.stdout.readline() or sys.exit("the judge has ended"))


def compare(recording: list[Event], prediction: list[Event], blind: bool, settled: list[str]) -> Score:
    return Score(**ask(recording=recording, prediction=prediction, blind=blind, settled=settled))


def judge_value(real: Any, ours: Any) -> tuple[int, str]:
    level, why = ask(real=real, ours=ours)
    return level, why
