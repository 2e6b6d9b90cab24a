"""Notices what makes a plugin's answer unknowable, and stops what a dry run must not do.

It keeps well-meant plugins from having effects. It is no sandbox against hostile code.
"""

from __future__ import annotations

import os
import random
import sys
import time
from types import FrameType
from typing import Any, Callable

RUNS_A_PROGRAM = {"os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.system", "subprocess.Popen"}
ASKS_THE_NETWORK = {"socket.getaddrinfo", "socket.gethostbyaddr", "socket.gethostbyname", "socket.getnameinfo"}
SENDS = {"socket.connect", "socket.sendmsg", "socket.sendto"}
# The positions of the paths that each event changes.
CHANGES = {
    **dict.fromkeys(("os.chmod", "os.chown", "os.mkdir", "os.remove", "os.rmdir", "os.truncate", "os.utime"), (0,)),
    "os.link": (1,),
    "os.symlink": (1,),
    "os.rename": (0, 1),
    "shutil.rmtree": (0,),
    "sqlite3.connect": (0,),
}
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# These read the clock or draw at random for their own ends, which no result shows.
BYSTANDERS = ("importlib", "logging", "tempfile", "threading", "warnings", "ansible.utils.display")


class Abandoned(BaseException):
    """Ends a call whose result is unknown. `except Exception` in a plugin lets it pass."""


class Watch:
    """What one run of a plugin did."""

    def __init__(self) -> None:
        self.unknown: list[str] | None = None
        self.seeded = False
        # What a library was kept from as it loaded.
        self.refused: str | None = None


watches: list[Watch] = []


def note(kind: str, why: str) -> None:
    if watches and not watches[-1].unknown:
        watches[-1].unknown = [kind, why]


def abandon(kind: str, why: str) -> Abandoned:
    note(kind, why)
    return Abandoned()


def is_inside(frame: FrameType | None, modules: tuple[str, ...]) -> bool:
    """Whether one of the modules is among the callers, up to the start of this call."""
    while frame and frame.f_code is not watched.__code__:
        if frame.f_globals.get("__name__", "").startswith(modules):
            return True
        frame = frame.f_back
    return False


def effect_of(event: str, args: Any, scratch: str) -> str | None:
    def is_foreign(path: Any) -> bool:
        if isinstance(path, int) or path in (os.devnull, ":memory:"):
            return False
        return not (os.path.realpath(os.fsdecode(path)) + "/").startswith(scratch + "/")

    if event in RUNS_A_PROGRAM:
        return "runs a program"
    if event in ASKS_THE_NETWORK or event in SENDS:
        return "asks the network"
    changed = (0,) if event == "open" and args[2] & WRITING else CHANGES.get(event, ())
    if event == "os.mkdir" and os.path.isdir(args[0]):
        return None
    # Within a tree that may be removed, names are relative to an open folder.
    if any(is_foreign(args[at]) for at in changed) and not (
        event in ("os.remove", "os.rmdir") and is_inside(sys._getframe(), ("shutil",)) and not os.path.isabs(args[0])
    ):
        return "writes a file"
    return None


def install(scratch: str) -> None:
    """From here on, files can be changed only under `scratch`."""

    def audit(event: str, args: Any) -> None:
        effect = effect_of(event, args, scratch)
        if effect:
            # Libraries probe the system while they load, and cope with a refusal.
            if not is_inside(sys._getframe(), ("importlib",)):
                note("effect", effect)
            elif watches:
                watches[-1].refused = effect
            raise PermissionError(f"playsim stops a plugin that {effect}")

    def reading_clock(real: Callable[..., Any], position: int) -> Callable[..., Any]:
        def call(*args: Any) -> Any:
            if args[position:] in ((), (None,)) and not is_inside(sys._getframe(), BYSTANDERS):
                note("clock", "reads the clock")
            return real(*args)

        return call

    for name, position in (("asctime", 0), ("ctime", 0), ("gmtime", 0), ("localtime", 0), ("strftime", 1)):
        setattr(time, name, reading_clock(getattr(time, name), position))
    sys.addaudithook(audit)


SHARED_GENERATOR = random.random.__self__  # type: ignore[attr-defined]
SEEDING = random.Random.seed.__code__
TELLING = {"time", "time_ns", "now", "utcnow", "today", "urandom", "getrandom", "random", "getrandbits"}


def profile(frame: FrameType, event: str, function: Any) -> None:
    if event == "c_call" and function.__name__ in TELLING:
        name, owner = function.__name__, function.__self__
        if name in ("random", "getrandbits"):
            found = "random" if owner is SHARED_GENERATOR and not watches[-1].seeded else None
        elif name in ("time", "time_ns"):
            found = "clock" if owner is time else None
        else:
            found = "random" if name.endswith("random") else "clock"
    elif event == "call" and frame.f_code is SEEDING:
        found = "random" if frame.f_locals["a"] is None else None
        watches[-1].seeded |= frame.f_locals["self"] is SHARED_GENERATOR
    else:
        return
    if found and not is_inside(frame, BYSTANDERS):
        note(found, "reads the clock" if found == "clock" else "draws at random")


def watched(run: Callable[[], Any], closely: bool) -> Any:
    """The answer of `run`, or that it is unknown. Watching closely is slower, and also sees the clock and chance."""
    watch, outer = Watch(), sys.getprofile()
    watches.append(watch)
    sys.setprofile(profile if closely else None)
    try:
        answer = run()
    except Abandoned:
        answer = None
    finally:
        sys.setprofile(outer)
        watches.pop()
    if watch.refused and not watch.unknown and answer and answer[0] == "error":
        return ["unknown", "effect", watch.refused]
    return ["unknown", *watch.unknown] if watch.unknown else answer
