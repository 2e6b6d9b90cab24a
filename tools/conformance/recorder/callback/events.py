"""The recorder's callback: one JSON line for each task on each host."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible.plugins.callback import CallbackBase

# Their arguments are conditions or bookkeeping, not values that a user resolves.
NO_ARGS = {"assert", "gather_facts", "validate_argument_spec"}
UNDEFINED_MARKS = ("VARIABLE IS NOT DEFINED!", "<< error ")


def part(result: Any, name: str) -> Any:
    return getattr(result, name) if hasattr(result, name) else getattr(result, "_" + name)


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "events"

    def __init__(self) -> None:
        super().__init__()
        self.root = os.getcwd()
        self.play, self.play_uuid = -1, None
        self.items: dict[str, list[dict[str, str]]] = {}

    def v2_playbook_on_play_start(self, play: Any) -> None:
        if play._uuid != self.play_uuid:  # `serial` announces a play once for each batch
            self.play, self.play_uuid = self.play + 1, play._uuid

    def v2_playbook_on_stats(self, stats: Any) -> None:
        open(os.path.join(os.environ["RECORD_SPOOL"], "finished"), "w").close()

    def v2_runner_item_on_ok(self, result: Any) -> None:
        self.item(result, "run")

    def v2_runner_item_on_skipped(self, result: Any) -> None:
        self.item(result, "skip")

    def v2_runner_item_on_failed(self, result: Any) -> None:
        self.item(result, "fail")

    def v2_runner_on_ok(self, result: Any) -> None:
        self.task(result, "run")

    def v2_runner_on_skipped(self, result: Any) -> None:
        self.task(result, "skip")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self.task(result, "fail", bool(ignore_errors))

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.task(result, "fail", bool(part(result, "task").ignore_unreachable))

    def key(self, result: Any) -> str:
        return f"{part(result, 'task')._uuid}-{part(result, 'host').name.encode().hex()}"

    def item(self, result: Any, status: str) -> None:
        self.items.setdefault(self.key(result), []).append({"status": status})

    def calls(self, result: Any, action: str) -> dict[int, Any]:
        """What the worker saw at each loop index."""
        path = os.path.join(os.environ["RECORD_SPOOL"], self.key(result))
        if not os.path.exists(path):
            return {}
        with open(path) as file:
            calls = dict(json.loads(line) for line in file)
        os.unlink(path)
        for call in calls.values():
            if action in NO_ARGS:
                del call["args"]
            if any(mark in str(call.get("value")) for mark in UNDEFINED_MARKS):
                call["value"] = {"$undefined": True}
        return calls

    def task(self, result: Any, status: str, ignored: bool = False) -> None:
        task = part(result, "task")
        action = task.action.rsplit(".", 1)[-1]
        if action == "meta":
            return
        path, _, line = (task.get_path() or "").rpartition(":")
        name = str(task.name or "")
        implicit = (
            name == "Gathering Facts" and action == "gather_facts" or name.startswith("Validating arguments against")
        )
        event: dict[str, Any] = {
            "type": "task",
            "play": self.play,
            "host": part(result, "host").name,
            "file": None if implicit or not path else os.path.relpath(os.path.realpath(path), self.root),
            "line": None if implicit or not path else int(line),
            "name": name,
            "action": action,
            "status": status,
        }
        calls, items = self.calls(result, action), self.items.pop(self.key(result), None)
        if items:
            event["items"] = [dict(item, **calls.get(index, {})) for index, item in enumerate(items)]
        else:
            event.update(calls.get(0, {}))
        if status == "fail":
            event["ignored"] = ignored
            event["msg"] = str(part(result, "result").get("msg", "")).replace(self.root, "$ROOT")[:300]
        with open(os.environ["RECORD_OUT"], "a") as file:
            file.write(json.dumps(event, ensure_ascii=False).replace(self.root, "$ROOT") + "\n")
