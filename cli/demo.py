"""`engrain demo`: the real daemon and commands, on an example, in a home that is thrown away."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from engrain.cli import render
from engrain.cli.keyboard import is_interactive
from engrain.cli.output import console, say
from engrain.core.errors import EngrainError
from engrain.core.text import plural
from engrain.worker.formats.own_queue import queue_path

T = TypeVar("T")

_PATIENCE_SECONDS = 90
_PASSED_ON = (
    "PATH",
    "LANG",
    "LC_ALL",
    "TERM",
    "COLORTERM",
    "COLUMNS",
    "NO_COLOR",
    "EDITOR",
    "VISUAL",
    "PYTHONPATH",
)
_ENGRAIN = (sys.executable, "-m", "engrain.cli")


@dataclass(frozen=True)
class _Sandbox:
    project: Path
    environment: dict[str, str]

    def show(self, *arguments: str) -> None:
        console().print(render.text(f"$ engrain {' '.join(arguments)}", "dim"))
        sys.stdout.flush()
        if subprocess.run([*_ENGRAIN, *arguments], cwd=self.project, env=self.environment).returncode:
            raise EngrainError(f"The demo stopped at `engrain {arguments[0]}`.")

    def json(self, *arguments: str) -> Any:
        command = [*_ENGRAIN, *arguments, "--json"]
        done = subprocess.run(command, cwd=self.project, env=self.environment, capture_output=True, text=True)
        if not done.stdout:
            raise EngrainError(f"The demo stopped at `engrain {arguments[0]}`: {done.stderr.strip()}")
        return json.loads(done.stdout)


def run_demo() -> None:
    lines = files("engrain.cli").joinpath("demo.jsonl").read_text().splitlines(keepends=True)
    with _sandbox() as box:
        _step(1, "A new project, and the daemon watching it")
        box.json("enable")
        with _daemon(box) as daemon:
            _wait(daemon, lambda: box.json("status")["daemon"]["running"])
            say(f"Everything happens in {box.project.parent}, which is deleted afterwards.")
            _step(2, f"Agents put {plural(len(lines), 'observation')} in .engrain/queue.jsonl")
            with queue_path(box.project).open("a") as queue:
                queue.writelines(lines)
            ready = _wait(daemon, lambda: box.json("candidates"))
        say("The daemon stored and grouped them. This is when the service notifies you.\n")
        box.show("candidates")
        _step(3, "You decide")
        if is_interactive():
            box.show("review")
        else:
            say("There is no terminal, so the demo approves the best one in its own project.\n")
            box.show("approve", ready[0]["id"], "--yes")
        _step(4, "What your agent reads from now on")
        paths = dict.fromkeys(Path(rule["path"]) for rule in box.json("rules") if rule["path"])
        for path in paths:
            console().print(render.text(str(path.relative_to(box.project)), "dim"))
            say(path.read_text())
        if not paths:
            say("No rule file: you approved nothing that goes in one.\n")
        _step(5, "A gate: the rule that the agent cannot miss")
        _show_gate(box)
    say("In your own project, `engrain scan` shows what repeats and `engrain setup` starts it all.")


def _show_gate(box: _Sandbox) -> None:
    rule = next((rule for rule in box.json("rules") if "python3" in rule["text"]), None)
    rule = rule or box.json("remember", "Use `python3` instead of `python`.", "--override", "--yes")
    box.json("agents", "connect", "claude", "--yes")
    console().print(render.text(f"$ engrain rules gate {rule['id']} --on python", "dim"))
    box.json("rules", "gate", rule["id"], "--on", "python", "--yes")
    call = {"tool_name": "Bash", "tool_input": {"command": "python manage.py test"}}
    payload = json.dumps({"hook_event_name": "PreToolUse", "session_id": "saturday", **call})
    hook = [sys.executable, "-c", "from engrain.cli.hook import main; main()", "claude"]
    done = subprocess.run(
        hook, cwd=box.project, env=box.environment, input=payload.encode(), capture_output=True
    )
    if not done.stdout:
        raise EngrainError("The demo's gate did not stop the command.", "Run `engrain doctor` to see why.")
    say("\nThe agent is about to run `python manage.py test`. It is told instead:\n")
    console().print(render.text(json.loads(done.stdout)["reason"], "yellow"), "", sep="\n")


def _step(number: int, title: str) -> None:
    console().print("", render.text(f"{number}. {title}", "bold"), sep="\n")


@contextmanager
def _sandbox() -> Iterator[_Sandbox]:
    with tempfile.TemporaryDirectory(prefix="engrain-demo-") as temporary:
        top = Path(temporary).resolve()
        home, state, project = (top / name for name in ("home", "state", "shop"))
        for folder in (home, state, project):
            folder.mkdir()
        (state / "config.toml").write_text("[notify]\nenabled = false\n")
        environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
        yield _Sandbox(project, environment | {"HOME": str(home), "ENGRAIN_HOME": str(state)})


@contextmanager
def _daemon(box: _Sandbox) -> Iterator["subprocess.Popen[bytes]"]:
    quiet = subprocess.DEVNULL
    command = [*_ENGRAIN, "daemon"]
    with subprocess.Popen(
        command, cwd=box.project, env=box.environment, stdin=quiet, stdout=quiet, stderr=quiet
    ) as daemon:
        try:
            yield daemon
        finally:
            daemon.terminate()


def _wait(daemon: "subprocess.Popen[bytes]", look: Callable[[], T]) -> T:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (found := look()):
        if daemon.poll() is not None or time.monotonic() > deadline:
            raise EngrainError("The demo's daemon did not do its work.", "Run `engrain daemon` to see why.")
        time.sleep(0.2)
    return found
