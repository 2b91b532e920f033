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
from engrain.core.model import State
from engrain.core.settings import Settings
from engrain.db import candidates, projects
from engrain.db.engine import open_database
from engrain.worker import jobs
from engrain.worker.decisions import follow_up, journal
from engrain.worker.decisions.approval import ApprovalPlanner
from engrain.worker.decisions.undo import plan_undo, undo
from engrain.worker.ingest import appended, tail
from support.cli import failures, tree
from support.databases import at_first_revision
from support.faults import at_step, disk_full, killed_at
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


SCENES = {
    "ingest": (for_ingest, ingest),
    "approval": (for_approval, approve),
    "undo": (for_undo, take_back),
    "migration": (for_migration, migrate),
}


class Scene:
    """One operation, which can be set up again and again."""

    def __init__(self, engrain, name, saved):
        prepare, self.work = SCENES[name]
        prepare(engrain)
        self.project, self.saved, self.name = engrain.project, saved, name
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
        ingest()
        with closing(sqlite3.connect(paths.database_file())) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            queries = (
                "SELECT source, key, copy, stage FROM observations",
                "SELECT id, state FROM candidates",
                "SELECT id, text FROM rules",
                "SELECT action, progress FROM decisions",
            )
            rows = [sorted(db.execute(query)) for query in queries]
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
    scene = Scene(engrain, request.param, tmp_path / "saved")
    assert scene.before[0][0], "the scene has observations to lose"
    assert (scene.before != scene.after) == (request.param in ("approval", "undo"))
    return scene


def test_a_full_disk_at_each_step_leaves_the_state_before_or_after(scene):
    for step in range(1, scene.steps + 1):
        scene.rewind()
        with suppress(EngrainError, OSError), at_step(step, disk_full):
            scene.work()
        assert scene.state() in (scene.before, scene.after), f"step {step} of {scene.steps}"


def test_kill_9_at_random_steps_leaves_the_state_before_or_after(scene):
    steps = random.Random(scene.name).sample(range(1, scene.steps + 1), min(KILLS_EACH, scene.steps))
    killed = 0
    for step in steps + steps[: KILLS_EACH - len(steps)]:
        scene.rewind()
        killed += killed_at(step, scene.work)
        assert scene.state() in (scene.before, scene.after), f"step {step} of {scene.steps}"
    assert killed >= KILLS_EACH * 0.9
