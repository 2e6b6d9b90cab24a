"""Record cases with the real Ansible, or check playsim against the recordings. See README.md."""

from __future__ import annotations

import argparse
import fcntl
import glob
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import recordings
from judge import Event, Score, compare

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent.parent / "playbooks-fixtures"
CACHE = Path(os.environ.get("PLAYSIM_CACHE", Path.home() / ".cache/playsim"))
RELEASES = {  # --ansible-version: (Python, packages)
    "2.21": ("3.12", ["ansible-core==2.21.6", "ansible>=14,<15"]),
    "2.20": ("3.12", ["ansible-core==2.20.*", "ansible>=13,<14"]),
    "2.19": ("3.12", ["ansible-core==2.19.*", "ansible>=12,<13"]),
    "2.18": ("3.11", ["ansible-core==2.18.19", "ansible==11.13.0"]),
    "2.17": ("3.11", ["ansible-core==2.17.*", "ansible>=10,<11"]),
    "2.16": ("3.11", ["ansible-core==2.16.*", "ansible>=9,<10"]),
    "2.15": ("3.11", ["ansible-core==2.15.*", "ansible>=8,<9"]),
    "2.14": ("3.11", ["ansible-core==2.14.*", "ansible>=7,<8"]),
    "2.13": ("3.10", ["ansible-core==2.13.*", "ansible>=6,<7"]),
    "2.12": ("3.10", ["ansible-core==2.12.*", "ansible>=5,<6"]),
    "2.9": ("3.8", ["ansible==2.9.27", "jinja2<3", "markupsafe<2.1"]),
}
# These are recorded only where the releases before and after them differ.
BETWEEN = {"2.13": ("2.12", "2.14"), "2.15": ("2.14", "2.16"), "2.17": ("2.16", "2.18")}
# Where the generators ask, unless they are told otherwise.
GENERATED_AT = ["2.21", "2.18", "2.9"]
EXIT_STATUS = {"ok": 0, "error": 1, "failed": 2}


def ansible_python(version: str) -> Path:
    """The Python of a virtual environment with that Ansible release, made on first use."""
    venv = CACHE / "venvs" / version
    venv.parent.mkdir(parents=True, exist_ok=True)
    with open(venv.parent / f"{version}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (venv / "ready").exists():
            python, packages = RELEASES[version]
            from_pyenv = glob.glob(str(Path.home() / f".pyenv/versions/{python}.*/bin/python"))
            found = from_pyenv[0] if from_pyenv else shutil.which(f"python{python}")
            if not found:
                sys.exit(f"Ansible {version} needs Python {python}")
            subprocess.run([found, "-m", "venv", venv], check=True)
            # The collections up to Ansible 9 need the netaddr of their time, and Python 3.11 was the first to read TOML.
            netaddr = "netaddr<1" if version in ("2.12", "2.13", "2.14", "2.15", "2.16") else "netaddr"
            extras = [netaddr, "jmespath", "passlib", *(["toml"] if python == "3.10" else [])]
            subprocess.run([venv / "bin/pip", "-q", "install", "--no-compile", *packages, *extras], check=True)
            (venv / "ready").touch()
    return venv / "bin/python"


class Case:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.name = f"{self.folder.parent.name}/{self.folder.name}"
        spec = json.loads((folder / "case.json").read_text())
        self.project = spec.get("project")
        self.root = (CACHE / "projects" / self.project).resolve() if self.project else self.folder
        self.recordings = CACHE / "recordings" / self.fingerprint() if self.project else self.folder / "expected"
        self.versions = spec.get("versions", list(RELEASES))
        self.args = [self.expand(arg) for arg in spec.get("args", ["-i", "inventory", "site.yml"])]
        self.env = {name: self.expand(value) for name, value in spec.get("env", {}).items()}
        self.env.update({"RECORD_CONTEXT": "1"} if spec.get("context") else {})
        self.has_real_modules = bool(spec.get("real_modules")) and not self.project
        self.env.update({"RECORD_REAL_MODULES": "1"} if self.has_real_modules else {})
        self.playsim_args = [self.expand(arg) for arg in spec.get("playsim_args", [])]
        assume = self.folder / "assume.yml"
        self.assume = ["--assume", str(assume)] if assume.exists() else []
        self.blind = spec.get("blind", True) and bool(self.assume)
        self.settled = spec.get("settled", [])
        undecided = spec.get("undecided", {}).items()
        self.undecided = {version: count for name, count in undecided for version in recordings.releases_in(name)}

    def fingerprint(self) -> str:
        """Changes with the case or the recorder, so that an outdated recording is made again."""
        files = sorted(path for path in [*self.folder.rglob("*"), *(HERE / "recorder").rglob("*.py")] if path.is_file())
        return f"{self.folder.name}-{hashlib.sha256(b''.join(path.read_bytes() for path in files)).hexdigest()[:12]}"

    def expand(self, text: str) -> str:
        return text.replace("$CASE", str(self.folder))

    def run(self, command: list[str | Path], timeout: int, cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
        if not self.root.is_dir():
            sys.exit(f"{self.name}: {self.root} is missing; see 'Other projects' in README.md")
        home = Path(tempfile.gettempdir()) / "playsim-home"
        home.mkdir(exist_ok=True)
        env = {"PATH": os.defpath, "HOME": str(home), "LANG": "C.UTF-8", "TZ": "UTC", "PYTHONHASHSEED": "0"}
        env.update(self.env, PYTHONPYCACHEPREFIX=str(CACHE / "pycache"))
        return subprocess.run(
            command,
            cwd=cwd or self.root,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )

    def record(self, versions: list[str]) -> None:
        texts = recordings.read(self.recordings)
        for version in sorted(versions, key=lambda version: version in BETWEEN):
            neighbours = [texts[other] for other in BETWEEN.get(version, ()) if other in versions]
            is_settled = len(neighbours) == 2 and len(set(map(recordings.behaviour, neighbours))) == 1
            texts[version] = neighbours[0] if is_settled else self.ask_ansible(version)
        recordings.write(self.recordings, texts)

    def ask_ansible(self, version: str) -> str:
        with tempfile.NamedTemporaryFile("r") as raw, tempfile.TemporaryDirectory() as scratch:
            cwd = shutil.copytree(self.root, Path(scratch) / "case") if self.has_real_modules else None
            recorder: list[str | Path] = [ansible_python(version), HERE / "recorder/record.py", raw.name]
            done = self.run([*recorder, *self.assume, *self.args], 3600, cwd)
            events = [json.loads(line) for line in raw]
        if not events or events[-1]["type"] != "end":
            sys.exit(f"{self.name} {version}: the recorder broke\n{done.stderr}")
        if events[-1]["outcome"] == "error":
            errors = [line for line in done.stderr.splitlines() if "ERROR" in line] or [done.stderr[-300:]]
            events[-1]["msg"] = errors[-1].replace(str(self.root), "$ROOT")[:300]
        events = fold_failed_includes(events)
        counts = {status: sum(e.get("status") == status for e in events) for status in ("run", "skip", "fail")}
        print(self.name, version, counts, events[-1]["outcome"], events[-1].get("msg", ""))
        return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)

    def recorded(self, wanted: list[str]) -> list[str]:
        """Those of the releases that the case can be checked at. Another project is recorded on first use."""
        if missing := [v for v in self.versions if self.project and v not in recordings.read(self.recordings)]:
            self.record(missing)
        return [version for version in wanted if version in recordings.read(self.recordings)]

    def check(self, binary: str, version: str, blind: bool) -> Score:
        recording = recordings.events_in(recordings.read(self.recordings)[version])
        flags = ["--format", "jsonl", "--show-secrets", "--ansible-version", version, *([] if blind else self.assume)]
        extra = [
            arg.replace("$PYTHON", str(ansible_python(version))) if "$PYTHON" in arg else arg
            for arg in self.playsim_args
        ]
        try:
            done = self.run([binary, "plan", *self.args, *flags, *extra], 120)
            prediction = [json.loads(line) for line in done.stdout.replace(str(self.root), "$ROOT").split("\n") if line]
            score = compare(recording, prediction, blind, self.settled)
        except (subprocess.TimeoutExpired, ValueError, KeyError) as error:
            return Score(wrong=[f"no usable output: {error!r}"], recorded=len(recording) - 1)
        expected = EXIT_STATUS[recording[-1]["outcome"]]
        if done.returncode != expected and not (blind and done.returncode == 0):
            score.wrong.append(f"exit status {done.returncode}, expected {expected}: {done.stderr.strip()[:200]}")
        return score


def fold_failed_includes(events: list[Event]) -> list[Event]:
    """Ansible reports an include as run, then again as failed when its file does not load: keep the failure."""
    kept: list[Event] = []
    last: dict[str | None, Event] = {}
    for event in events:
        before = last.get(event.get("host"))
        is_failed_include = (
            event.get("status") == "fail"
            and event["action"].startswith("include")
            and event["action"] != "include_vars"
        )
        if is_failed_include and before and (before["file"], before["line"]) == (event["file"], event["line"]):
            before.pop("items", None)
            before.update(event)
        else:
            kept.append(event)
            last[event.get("host")] = event
    return kept


def check(cases: list[Case], options: argparse.Namespace) -> bool:
    binary = str(Path(options.binary).resolve())
    totals, passed, runs = {False: Score(), True: Score()}, 0, 0
    for case in cases:
        for version in case.recorded(options.version or list(RELEASES)):
            for blind in [False, True] if case.blind else [False]:
                score = case.check(binary, version, blind)
                totals[blind].add(score)
                allowed = max(score.recorded * options.undecided / 100, case.undecided.get(version, 0))
                problems = score.wrong + (score.undecided if not blind and len(score.undecided) > allowed else [])
                runs, passed = runs + 1, passed + (not problems)
                if problems:
                    print(
                        f"{case.name} {version}{' blind' * blind}: {len(score.wrong)} wrong, {len(score.undecided)} undecided"
                    )
                    print(*(f"    {line}" for line in problems[: options.show]), sep="\n")
    exact, unaided = totals[False], totals[True]
    print(
        f"{passed}/{runs} runs conform; {exact.agree}/{exact.recorded} tasks exact, {len(exact.wrong)} wrong;"
        f" blind: {unaided.verdicts}/{unaided.recorded} decided, {len(unaided.wrong)} wrong"
    )
    return passed == runs > 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("python", help="print the Python of that Ansible release").add_argument(
        "version", choices=RELEASES
    )
    record, checker = commands.add_parser("record"), commands.add_parser("check")
    checker.add_argument("binary")
    checker.add_argument("--show", type=int, default=3, help="problems printed for each run")
    checker.add_argument(
        "--undecided", type=float, default=0, help="percent of tasks that may stay undecided under assumptions"
    )
    for command in (record, checker):
        command.add_argument(
            "folders", nargs="*", type=Path, default=[FIXTURES / "cases"], help="searched for case.json"
        )
        command.add_argument("--version", choices=RELEASES, action="append", help="may be repeated; all by default")
    options = parser.parse_args()
    if options.command == "python":
        print(ansible_python(options.version))
        return
    cases = [Case(path.parent) for folder in options.folders for path in sorted(folder.rglob("case.json"))]
    if options.command == "check":
        sys.exit(0 if check(cases, options) else 1)
    for case in cases:
        case.record([version for version in case.versions if version in (options.version or RELEASES)])


if __name__ == "__main__":
    main()
