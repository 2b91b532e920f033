"""Whatever fails and whenever the process dies, the state is the one before or the one after."""

import json
import random
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import pytest

from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.core.model import Gate, State
from engrain.core.settings import Settings, load_settings
from engrain.db import candidates, projects
from engrain.db.engine import open_database
from engrain.worker import jobs, moves
from engrain.worker.decisions import follow_up, journal
from engrain.worker.decisions.approval import ApprovalPlanner
from engrain.worker.decisions.gates import plan_gate
from engrain.worker.decisions.undo import plan_undo, undo
from engrain.worker.ingest import appended, tail
from engrain.worker.model import turns
from engrain.worker.model_work import run_model_work
from engrain.worker.rulebook import current_rules
from support.cli import Engrain, failures, tree
from support.databases import at_first_revision
from support.faults import at_step, disk_full, killed_at
from support.hook import Session
from support.reading import finish_sessions, reader
from support.samples import SAMPLE_NOW

KILLS_EACH = 50
SPECWRIGHT = ".specwright/state/learning-queue.jsonl"
AFC = ".claude/.afc-learner-queue.jsonl"


def with_project(work):
    def run():
        with closing(open_database()) as db:
            with db.read() as connection:
                (project,) = projects.every(connection)
            work(db, project)

    return run


@with_project
def ingest(db, project):
    jobs.collect(db, project, Settings())


@with_project
def approve(db, project):
    with db.read() as connection:
        ready = candidates.in_states(connection, project.id, [State.READY])
    planner = ApprovalPlanner(db, project, SAMPLE_NOW)
    for candidate in ready:
        approval = planner.plan(planner.rule_for(candidate, "Use pnpm."), ["claude", "agents"], candidate)
        journal.commit(db, approval.plan, SAMPLE_NOW)


@with_project
def take_back(db, project):
    undo(db, plan_undo(db, project))


@with_project
def consolidate(db, project):
    jobs.run_project(db, project, Settings())


def migrate():
    open_database().close()


@with_project
def read_deeply(db, project):
    run_model_work(db, project, load_settings(), everything=True)


@with_project
def set_gate(db, project):
    (rule,) = current_rules(db, project)
    journal.commit(db, plan_gate(db, project, rule, Gate("npm install")), SAMPLE_NOW)


@with_project
def follow_move(db, _):
    moves.catch_up(db, Path.cwd())


def for_ingest(engrain):
    engrain.queue([*failures(12), *[{"text": "the same line"}] * 6])
    engrain("enable")


def for_approval(engrain):
    """One lesson in two producers' queues, going to a new file and to one that exists."""
    words = "use pnpm instead of npm"
    (engrain.project / "AGENTS.md").write_bytes(b"# Notes\r\n\r\nBe brief.")
    entries = {
        SPECWRIGHT: [{"type": "correction", "pattern": words}, {"command": "ls dist", "exitCode": 2}],
        AFC: [{"signal_type": "convention-preference", "excerpt": words}] * 2,
    }
    for name, lines in entries.items():
        (engrain.project / name).parent.mkdir(parents=True)
        stamped = (line | {"timestamp": f"2026-03-0{day}T09:00:00Z"} for day, line in enumerate(lines, 1))
        (engrain.project / name).write_text("".join(json.dumps(line) + "\n" for line in stamped))
    engrain("enable")
    consolidate()


def for_undo(engrain):
    for_approval(engrain)
    approve()


def for_migration(engrain):
    at_first_revision(Path(paths.database_file()), engrain.project)


def for_reading(engrain):
    finish_sessions(engrain.project, 4)
    engrain("enable", "--deep")
    ingest()


def for_gate(engrain):
    for_undo(engrain)
    assert Session(engrain.project).about_to_run("npm install") is None  # The hook has listed no gates.


def for_move(engrain):
    """The project was approved in, and has since been renamed."""
    former = engrain.project.rename(engrain.project.with_name("former"))
    for_undo(Engrain(former))
    former.rename(engrain.project)


# How to prepare it, the work, and what the next start does by itself to finish it.
SCENES = {
    "ingest": (for_ingest, ingest, None),
    "approval": (for_approval, approve, None),
    "undo": (for_undo, take_back, None),
    "migration": (for_migration, migrate, None),
    "reading": (for_reading, read_deeply, read_deeply),
    "gate": (for_gate, set_gate, None),
    "move": (for_move, follow_move, follow_move),
}


class Scene:
    """One operation, which can be set up again and again."""

    def __init__(self, engrain, name, saved, every_step):
        prepare, self.work, self.resume = SCENES[name]
        prepare(engrain)
        self.project, self.saved, self.name = engrain.project, saved, name
        # A reading has hundreds of steps, and each asks a model.
        self.stride = (5 if name == "reading" else 1) * (1 if every_step else 5)
        self.folders = [Path(paths.data_dir()), engrain.project]
        for folder in self.folders:
            shutil.copytree(folder, saved / folder.name, ignore=shutil.ignore_patterns("hooks"))
        self.before = self.state()
        self.rewind()
        self.work()  # Once unwatched, so that imports are not among the steps.
        self.rewind()
        with at_step(0, None) as calls:
            self.work()
        self.steps, self.after = len(calls), self.state()

    def rewind(self):
        for folder in self.folders:
            for entry in folder.iterdir():
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            shutil.copytree(self.saved / folder.name, folder, dirs_exist_ok=True)

    def state(self):
        """What the next start finds, having read the queues again."""
        if self.resume:
            self.resume()
        ingest()
        with closing(sqlite3.connect(paths.database_file())) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            # Read in other batches, the same lines and lessons get other ids.
            line, lesson = ("text", "count") if self.name == "reading" else ("key", "id")
            queries = (
                f"SELECT source, {line}, copy, stage FROM observations",
                f"SELECT {lesson}, state FROM candidates",
                "SELECT id, text, places LIKE '%/former/%', gate IS NULL FROM rules",
                "SELECT path FROM projects",
                "SELECT action, progress FROM decisions",
            )
            rows = [sorted(db.execute(query)) for query in queries]
        if self.name == "gate":
            is_stopped = bool(Session(self.project).about_to_run("npm install"))
            assert is_stopped == (rows[2][0][-1] == 0), "the hook and the database agree"
        files = tree(self.project)
        # A queue is a set of lines: those put back may come in another order.
        return rows, {
            name: sorted(data.splitlines()) if "queue" in name else data for name, data in files.items()
        }


@pytest.fixture(params=SCENES)
def scene(request, engrain, tmp_path, monkeypatch):
    monkeypatch.setenv("ENGRAIN_NOW", SAMPLE_NOW.isoformat())
    monkeypatch.setattr(appended, "_GRACE_SECONDS", 0)
    monkeypatch.setattr(tail, "_BLOCK_BYTES", 500)  # So that one file takes many commits.
    monkeypatch.setattr(follow_up, "refresh_recall", lambda *_: None)  # A cache, with its own tests.
    with reader() as model:
        if request.param == "reading":
            model.configure()
        scene = Scene(engrain, request.param, tmp_path / "saved", request.config.getoption("every_step"))
        assert scene.before[0][0], "the scene has observations to lose"
        assert (scene.before != scene.after) == (request.param in ("approval", "undo", "gate"))
        assert bool(model.typed) == (request.param == "reading")
        yield scene


def test_a_full_disk_at_each_step_leaves_the_state_before_or_after(scene, monkeypatch):
    monkeypatch.setattr(turns, "_is_running", lambda _: False)  # A process that could not end its turn exits.
    for step in range(1, scene.steps + 1, scene.stride):
        scene.rewind()
        with suppress(EngrainError, OSError), at_step(step, disk_full):
            scene.work()
        assert scene.state() in (scene.before, scene.after), f"step {step} of {scene.steps}"


def test_kill_9_at_random_steps_leaves_the_state_before_or_after(scene):
    kills, killed = KILLS_EACH // scene.stride, 0
    steps = random.Random(scene.name).sample(range(1, scene.steps + 1), min(kills, scene.steps))
    for step in steps + steps[: kills - len(steps)]:
        scene.rewind()
        killed += killed_at(step, scene.work)
        assert scene.state() in (scene.before, scene.after), f"step {step} of {scene.steps}"
    assert killed >= kills * 0.9
