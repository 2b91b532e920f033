"""Running the daemon in tests: as a real process, or on a thread with a desktop that only takes notes."""

import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import closing, contextmanager
from pathlib import Path

from engrain.core import clock, paths
from engrain.core.model import Candidate, Draft, Project, State, Type
from engrain.core.settings import load_settings
from engrain.daemon.logfile import last_events
from engrain.daemon.loop import Daemon
from engrain.daemon.upgrade import RunningCode
from engrain.daemon.wakeup import Wakeup
from engrain.db import candidates, facts, observations, projects
from engrain.db.engine import open_database
from engrain.worker import jobs
from engrain.worker.projects import enable


def until(condition, seconds=60):
    """Wait for `condition()` to be true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"it never happened; the log has {last_events(20)}"
        time.sleep(0.04)
    return value


def configure(text):
    path = Path(paths.config_file())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".new").write_text(text)
    path.with_suffix(".new").replace(path)


def fake_program(name, script=""):
    """Put a program on PATH that runs `script`. Returns a function that lists the arguments of its calls."""
    folder = Path.home() / "bin"
    folder.mkdir(exist_ok=True)
    if str(folder) not in os.environ["PATH"]:
        os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"
    record = folder / f"{name}.calls"
    record.touch()
    (folder / name).write_text(f"#!/bin/sh\nprintf '%s\\0' \"$@\" END >> '{record}'\n{script}\n")
    (folder / name).chmod(0o755)
    return lambda: [call.split("\0")[:-1] for call in record.read_text().split("END\0")[:-1]]


class NotedDesktop:
    def __init__(self):
        self.notices, self.failure = [], ""

    def show(self, notice):
        if notice and not self.failure:
            self.notices.append(notice)
        future = Future()
        future.set_result(self.failure)
        return future

    def tend(self, awaits_review, may_show):
        pass


class World:
    """A database with projects in it. The daily job has just run."""

    def __init__(self, folder):
        self.folder, self.db, self.desktop = folder.resolve(), open_database(), NotedDesktop()
        with self.db.write() as connection:
            facts.put(connection, jobs.LAST_DAILY, clock.now().timestamp())

    def enable(self, name="shop", **options):
        (self.folder / name).mkdir(exist_ok=True)
        with self.db.read() as connection:
            project = projects.at(connection, self.folder / name) or Project(self.folder / name)
        return enable(self.db, project, clock.now(), **options)

    def enabled(self):
        with self.db.read() as connection:
            return projects.enabled(connection)

    def stored(self, project):
        with self.db.read() as connection:
            return sum(observations.counts(connection, project.id).values())

    def last_run(self, project):
        with self.db.read() as connection:
            return projects.get(connection, project.id).last_run

    def make_ready(self, project, title, count=3, rule_id=None):
        now, draft = clock.now(), Draft(title, title, 0.8)
        fields = (State.READY, Type.ERROR, draft, count, 2, now, now)
        with self.db.write() as connection:
            candidates.save(connection, [Candidate(title, project.id, *fields, rule_id=rule_id)], now)

    @contextmanager
    def daemon_thread(self):
        wakeup, code = Wakeup(), RunningCode()
        code.has_successor = lambda: False
        with closing(open_database()) as db:
            thread = threading.Thread(target=Daemon(db, load_settings(), wakeup, self.desktop, code).run)
            thread.start()
            try:
                yield
            finally:
                wakeup.stopping = True
                wakeup.ring()
                thread.join()


@contextmanager
def daemon_process():
    command = [Path(sys.executable).with_name("engrain"), "daemon"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            until(lambda: logged("started", pid=process.pid))
            yield process
        finally:
            process.kill()


def logged(name, **fields):
    return [e for e in last_events(10_000) if e["event"] == name and fields.items() <= e.items()]


def append(path, entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write("".join(json.dumps(entry) + "\n" for entry in entries))


def queue(project, entries):
    append(project.path / ".engrain/queue.jsonl", entries)
