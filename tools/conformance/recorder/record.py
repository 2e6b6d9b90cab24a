"""Run the real ansible-playbook with every module replaced by an assumed result.

    PYTHON_OF_AN_ANSIBLE_VENV record.py OUT.jsonl [--assume FILE] ANSIBLE_PLAYBOOK_ARGS...

Ansible's own inventory, precedence, templating and strategy code all run. No
network connection does, and no module or process unless the case asks for real modules. ../README.md describes the output.
"""

from __future__ import annotations

import copy
import datetime
import fnmatch
import json
import math
import os
import runpy
import shlex
import shutil
import socket
import sys
import tempfile
import time
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import yaml

CONTROLLER_ACTIONS = {
    "add_host",
    "assert",
    "debug",
    "fail",
    "group_by",
    "include_vars",
    "set_fact",
    "set_stats",
    "validate_argument_spec",
}
IMPURE_LOOKUPS = {"dig", "dnstxt", "lines", "password", "pipe", "random_string", "url"}
# For this project's own cases about what modules return. They run on this machine, in a scratch folder.
REAL_MODULES = bool(os.environ.get("RECORD_REAL_MODULES"))
COMMANDS = {"command", "raw", "script", "shell"}
WITHOUT_CHECK_MODE = {"expect", "tempfile", "uri", "wait_for"}  # a sample: other modules lack it too
FORBIDDEN_EVENTS = {
    "os.exec",
    "os.posix_spawn",
    "os.spawn",
    "os.system",
    "subprocess.Popen",
    "socket.getaddrinfo",
    "socket.gethostbyaddr",
    "socket.gethostbyname",
}


def forbid_processes_and_network(event: str, args: Any) -> None:
    if REAL_MODULES and event == "subprocess.Popen":
        return
    reaches_out = event in ("socket.connect", "socket.sendto") and args[0].family != socket.AF_UNIX
    if reaches_out or event in FORBIDDEN_EVENTS:
        raise PermissionError("the recorder does not allow " + event)


def plain(value: Any) -> Any:
    """Ansible's tagged and lazy values as JSON data."""
    if value is None or isinstance(value, (bool, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, str) or "Encrypted" in type(value).__name__:
        return "".join(str(value))
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, Iterable):
        return [plain(item) for item in value]
    return str(value)


def release() -> tuple[int, ...]:
    from ansible.release import __version__

    return tuple(map(int, __version__.split(".")[:2]))


def context(handler: Any) -> Any:
    """Where and as whom the module would run."""
    connection, become = handler._connection, handler._connection.become
    environment: dict[str, Any] = {}
    handler._compute_environment_string(environment)
    name = short(connection._load_name)

    def option(*names: str) -> Any:
        """As the plugin reads it. At 2.9, `ssh` has these options and asks the play's context."""
        if release() == (2, 9) and name == "ssh":
            return getattr(handler._play_context, names[-1])
        return next((connection._options[one] for one in names if one in connection._options), None)

    is_remote = name != "local"
    return plain(
        {
            "connection": name,
            "address": option("host", "remote_addr") if is_remote else None,
            "port": option("port") if is_remote else None,
            "remote_user": option("remote_user") if is_remote else None,
            "become_method": become and short(become._load_name),
            "become_user": become and become.get_option("become_user", playcontext=handler._play_context),
            "environment": environment or None,
        }
    )


def short(name: str) -> str:
    return name.rsplit(".", 1)[-1]


def matches(pattern: Any, *texts: Any) -> bool:
    return pattern is None or any(fnmatch.fnmatchcase(str(text), str(pattern)) for text in texts)


def with_lines(result: Any) -> dict[str, Any]:
    for stream in ("stdout", "stderr"):
        if isinstance(result.get(stream), str):
            result.setdefault(stream + "_lines", result[stream].splitlines())
    return result


def skipped_command(action: str, args: Any) -> dict[str, Any]:
    """What check mode makes of a command, as the case modules/check-mode shows."""
    if action not in ("command", "shell"):
        return {}
    if release() == (2, 9):
        return {"msg": "skipped, running in check mode"}
    text = args.get("_raw_params") or args.get("cmd")
    command = args.get("argv") or (text if action == "shell" else shlex.split(text))
    result = {"cmd": command, "msg": "Command would have run if not in check mode", "rc": 0, "stdout": "", "stderr": ""}
    return {**result, "start": None, "end": None, "delta": None, "changed": release() == (2, 12)}


class World:
    """What the assumptions file says that hosts, modules and lookups answer."""

    def __init__(self, path: str | None) -> None:
        self.rules: dict[str, Any] = {}
        self.folder = "."
        if path:
            with open(path) as file:
                self.rules, self.folder = yaml.safe_load(file), os.path.dirname(path)

    def rules_for(self, kind: str, task_vars: Any) -> list[Any]:
        names = [task_vars["inventory_hostname"], "all", *task_vars.get("group_names", [])]
        return [rule for rule in self.rules.get(kind, []) if matches(rule.get("hosts"), *names)]

    def facts(self, task_vars: Any) -> dict[str, Any]:
        facts: dict[str, Any] = {}
        for rule in self.rules_for("facts", task_vars):
            if "file" in rule:
                with open(os.path.join(self.folder, rule["file"])) as file:
                    saved = yaml.safe_load(file)
                facts.update(saved.get("ansible_facts", saved))
            facts.update(copy.deepcopy(rule.get("values", {})))
        return facts

    def result(self, task: Any, args: Any, task_vars: Any) -> dict[str, Any]:
        action = short(task.action)
        result: dict[str, Any] = {"changed": False}
        if action in ("gather_facts", "setup"):
            wanted = args.get("filter") or ["*"]
            wanted = wanted.split(",") if isinstance(wanted, str) else wanted
            result["ansible_facts"] = {
                name: value
                for name, value in self.facts(task_vars).items()
                if any(matches(glob, name, name.replace("ansible_", "", 1)) for glob in wanted)
            }
            if action == "gather_facts":
                result["ansible_facts"]["_ansible_facts_gathered"] = True
        if task.check_mode and task.async_val and release() <= (2, 16):
            return {"failed": True}
        is_unguarded = action in COMMANDS and not {"creates", "removes"} & set(args)
        if task.check_mode and (is_unguarded or action in WITHOUT_CHECK_MODE):
            return with_lines({**result, "skipped": True, **skipped_command(action, args)})
        for rule in self.rules_for("results", task_vars):
            args_match = all(matches(glob, args.get(name, "")) for name, glob in rule.get("args", {}).items())
            if (
                args_match
                and matches(short(rule.get("action", "*")), action)
                and matches(rule.get("task"), task.name or "")
            ):
                result.update(copy.deepcopy(rule["result"]))
        return with_lines(result)

    def lookup(self, name: str, term: Any) -> Any:
        rules = [r for r in self.rules.get("lookups", []) if r["name"] == name and matches(r.get("term"), term)]
        return rules[-1]["result"] if rules else "unassumed-" + name


def replace_actions(world: World, spool: str) -> None:
    """Each action call leaves its arguments in the spool folder, for the callback to pick up."""
    from ansible.module_utils.parsing.convert_bool import boolean
    from ansible.plugins.action import ActionBase

    classic = release() < (2, 19)
    rendering: list[dict[str, Any]] = []

    def as_module_output(result: Any) -> Any:
        if not classic:
            return result
        from ansible.utils.unsafe_proxy import wrap_var

        return wrap_var(result)

    def run(handler: Any, real_run: Any, task_vars: Any) -> Any:
        task = handler._task
        if rendering:  # the template action hands its rendered file to a nested copy action
            with open(task.args["src"], "rb") as file:
                rendering[-1]["content"] = plain(file.read())
            return {}
        action, call = short(task.action), {"args": plain(task.args)}
        if task.delegate_to:
            call["delegate_to"] = plain(task.delegate_to)
        try:
            if action in CONTROLLER_ACTIONS or REAL_MODULES:
                result = real_run(task_vars=task_vars)
                if action == "debug" and call["args"].get("var") in result:
                    call["value"] = plain(result[call["args"]["var"]])
                return result
            if os.environ.get("RECORD_CONTEXT"):
                call.update(context(handler))
            if action == "template":
                rendering.append(call)
                try:
                    result = real_run(task_vars=task_vars)
                finally:
                    rendering.pop()
                if result.get("failed"):
                    return result
            source = task.args.get("src")
            if (
                action == "copy"
                and source
                and not os.path.isabs(source)
                and not boolean(task.args.get("remote_src"), strict=False)
            ):
                handler._find_needle("files", source)  # raises when the project lacks the file
            result = world.result(task, call["args"], task_vars)
            task.async_val = 0
            return as_module_output(result)
        finally:
            if not getattr(task, "_recorded", False):  # `until` calls the action again
                task._recorded = True
                name = f"{task._uuid}-{task_vars['inventory_hostname'].encode().hex()}"
                with open(os.path.join(spool, name), "a") as file:
                    file.write(json.dumps([loop_index[0], call]) + "\n")

    def init(handler: Any, *args: Any, real_init: Any = ActionBase.__init__, **kwargs: Any) -> None:
        real_init(handler, *args, **kwargs)
        real_run = handler.run
        handler.run = lambda tmp=None, task_vars=None: run(handler, real_run, task_vars)

    from ansible.executor.task_executor import TaskExecutor

    loop_index = [-1]  # a worker process runs one task, and _execute once for each item

    def execute(executor: Any, *args: Any, real_execute: Any = TaskExecutor._execute, **kwargs: Any) -> Any:
        loop_index[0] += 1
        return real_execute(executor, *args, **kwargs)

    TaskExecutor._execute = execute
    ActionBase.__init__ = init
    if not REAL_MODULES:
        ActionBase._make_tmp_path = lambda *args, **kwargs: None


def replace_lookups(world: World) -> None:
    from ansible.plugins.lookup import LookupBase

    def init(lookup: Any, *args: Any, real_init: Any = LookupBase.__init__, **kwargs: Any) -> None:
        real_init(lookup, *args, **kwargs)
        name = short(type(lookup).__module__)
        if name in IMPURE_LOOKUPS:
            lookup.run = lambda terms, variables=None, **_: [world.lookup(name, term) for term in terms or [""]]

    LookupBase.__init__ = init


def keep_the_machine_unchanged() -> None:
    from ansible.plugins.cache import BaseFileCacheModule
    from ansible.plugins.connection.ssh import Connection
    from ansible.plugins.strategy import StrategyBase

    def set_in_memory(cache: Any, key: str, value: Any) -> None:
        cache._cache[key] = value

    def meta(strategy: Any, task: Any, *args: Any, real_meta: Any = StrategyBase._execute_meta, **kwargs: Any) -> Any:
        if task.args.get("_raw_params") == "reset_connection":
            task = task.copy()
            task.args = {"_raw_params": "noop"}
        return real_meta(strategy, task, *args, **kwargs)

    BaseFileCacheModule.set = set_in_memory
    BaseFileCacheModule.delete = lambda cache, key: cache._cache.__setitem__(key, {})
    StrategyBase._execute_meta = meta
    Connection.reset = lambda connection: None
    real_sleep = time.sleep
    time.sleep = lambda seconds: real_sleep(min(float(seconds), 0.002))


def answer_in_host_order() -> None:
    """One worker, so that no recording depends on which host answers first."""
    from ansible.executor.task_queue_manager import TaskQueueManager

    real_initialize = TaskQueueManager._initialize_processes
    TaskQueueManager._initialize_processes = lambda manager, count: real_initialize(manager, 1)


def main() -> None:
    out, args = os.path.abspath(sys.argv[1]), sys.argv[2:]
    assume = None
    if "--assume" in args:
        at = args.index("--assume")
        assume, args[at : at + 2] = args[at + 1], []
    spool, recorder_pid = tempfile.mkdtemp(), os.getpid()
    open(out, "w").close()
    os.environ.update(
        ANSIBLE_CALLBACK_PLUGINS=os.path.join(os.path.dirname(os.path.abspath(__file__)), "callback"),
        ANSIBLE_STDOUT_CALLBACK="events",
        ANSIBLE_TRANSPORT="ssh",
        ANSIBLE_LOG_PATH=os.devnull,
        ANSIBLE_RETRY_FILES_ENABLED="0",
        RECORD_OUT=out,
        RECORD_SPOOL=spool,
    )
    warnings.simplefilter("ignore")

    import ansible.plugins.loader  # noqa: F401  (old releases need the loader before any plugin)

    sys.addaudithook(forbid_processes_and_network)
    world = World(assume)
    replace_actions(world, spool)
    replace_lookups(world)
    keep_the_machine_unchanged()
    answer_in_host_order()

    sys.argv = [os.path.join(os.path.dirname(sys.executable), "ansible-playbook"), *args]
    status = 0
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as stop:
        status = int(stop.code or 0)
    if os.getpid() == recorder_pid:
        finished = os.path.exists(os.path.join(spool, "finished"))
        outcome = "ok" if status == 0 else "failed" if finished else "error"
        with open(out, "a") as file:
            file.write(json.dumps({"type": "end", "outcome": outcome}) + "\n")
        shutil.rmtree(spool)


if __name__ == "__main__":
    main()
