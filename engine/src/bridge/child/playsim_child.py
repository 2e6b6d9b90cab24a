"""Answers playsim's calls of a project's plugins, one JSON line each way, until its input ends."""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
import warnings
from typing import Any

import playsim_guard as guard


class Server:
    def __init__(self) -> None:
        # A plugin may print or read, so the conversation moves off the standard streams.
        self.requests, self.answers = open(os.dup(0), "rb"), open(os.dup(1), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        self.plugins: Any = None

    def say(self, *message: Any) -> None:
        print(json.dumps(message), file=self.answers, flush=True)

    def listen(self) -> Any:
        """The next reply. Calls that come first are answered: a variable's value may need another plugin."""
        for line in self.requests:
            message = json.loads(line)
            if isinstance(message, list):
                return message
            try:
                self.say(*self.answer(message))
            except Exception as error:
                self.say("broken", f"could not set up the call ({type(error).__name__}: {error})")
        raise SystemExit

    def answer(self, request: Any) -> Any:
        replies: dict[Any, Any] = {}
        guards, has_members = True, False

        def ask(*question: Any) -> Any:
            nonlocal has_members
            if question == ("guards members",):
                has_members = True
                return guards
            if question not in replies:
                self.say(*question)
                replies[question] = self.listen()
            if not replies[question]:
                raise guard.abandon("unsupported", "reads something that has no value")
            return replies[question][0]

        first = guard.watched(lambda: self.plugins.call(request, ask), closely=True)
        if first[0] != "unknown" and (request.get("has_gaps") or has_members):
            # A guarded value is not of the very type that Ansible would hand over, which must not matter.
            guards = False
            plain = guard.watched(lambda: self.plugins.call({**request, "has_gaps": False}, ask), closely=False)
            return first if plain == first else ["unknown", "gap", "0"]
        if first[0] != "value":
            return first
        # Ansible starts each task afresh, so a plugin that remembers earlier calls cannot be followed here.
        again = guard.watched(lambda: self.plugins.call(request, ask), closely=False)
        return first if again == first else ["unknown", "random", "gives another answer each time"]

    def start(self, scratch: str) -> None:
        warnings.simplefilter("ignore")
        # Ansible makes its log and a temporary folder as soon as it is imported.
        given = dict(os.environ)
        os.environ.update(ANSIBLE_LOG_PATH=os.devnull, ANSIBLE_LOCAL_TEMP=scratch)
        try:
            from ansible.release import __version__
            from playsim_plugins import Plugins

            self.plugins = Plugins()
        except Exception as error:
            self.say("error", str(error))
            return
        os.environ.clear()
        os.environ.update(given)
        guard.install(scratch)
        os.dup2(1, 2)
        self.say("ready", __version__)
        self.listen()


def main() -> None:
    scratch = tempfile.tempdir = os.path.realpath(sys.argv[1])
    try:
        Server().start(scratch)
    finally:
        # playsim may end without tidying up, which closes the input.
        shutil.rmtree(scratch, ignore_errors=True)
