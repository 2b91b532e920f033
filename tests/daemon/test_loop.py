import os
import shutil
import subprocess
import threading
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import timedelta

import pytest

from engrain.core import clock
from engrain.core.errors import DamagedError
from engrain.core.model import Project
from engrain.core.settings import ConsolidateSettings, Settings
from engrain.daemon import collector, runner, timers
from engrain.daemon.loop import Daemon, Ending
from engrain.daemon.schedule import Schedule
from engrain.daemon.state import PROBLEMS
from engrain.daemon.upgrade import RunningCode
from engrain.daemon.wakeup import Wakeup
from engrain.daemon.worker import Work
from engrain.db import facts
from engrain.worker import jobs
from engrain.worker.projects import disable
from support.cli import failures
from support.daemons import append, configure, queue, until
from support.transcripts import Copilot, Cursor, OpenCode, lay_out_recording, open_opencode


def problems(world):
    with world.db.read() as connection:
        return " ".join(message for _, message in facts.get(connection, PROBLEMS, []))


class NotedRunner:
    def __init__(self):
        self.wanted = set()

    def request(self, job, due):
        (self.wanted.add if due else self.wanted.discard)(job)


@pytest.fixture
def due(world):
    """The jobs that are due after storing more entries and moving the clock."""
    noted, project = NotedRunner(), world.enable()
    schedule = Schedule(world.db, noted)

    def due(entries=(), later=timedelta(), settings=None):
        queue(project, entries)
        jobs.collect(world.db, project, Settings())
        schedule.request_due_jobs(world.enabled(), settings or Settings(), clock.now() + later)
        return {job.work for job in noted.wanted}

    return due


def test_nine_new_entries_start_no_run_and_the_tenth_does(due):
    assert due(failures(9)) == set()
    assert due(failures(1, start=9)) == {Work.CONSOLIDATE}


def test_the_timer_runs_only_when_something_is_new(due):
    assert due(later=timedelta(hours=2)) == set()
    assert due(failures(1), later=timedelta(minutes=59)) == set()
    assert due(later=timedelta(minutes=61)) == {Work.CONSOLIDATE}


@pytest.mark.parametrize("days", [30, -30])
def test_a_long_sleep_or_a_clock_jump_makes_up_each_job_once(due, days):
    assert due(failures(1), later=timedelta(days=days)) == {Work.CONSOLIDATE, Work.DAILY}


def test_timers_fire_and_start_afresh_when_the_clock_is_set_back(monkeypatch):
    ticks = timers.Timers(lambda: None)
    ticks.follow(Settings())
    assert ticks.fired() == set()
    monkeypatch.setattr(timers, "_clock_offset", lambda: time.time() - time.monotonic() - 86_400)
    assert ticks.fired() == set(timers.Tick)
    ticks.follow(replace(Settings(), consolidate=ConsolidateSettings(interval_seconds=1)))
    assert until(ticks.fired) == {timers.Tick.SCHEDULE}
    ticks.close()


def test_a_short_timer_set_while_it_runs_fires_even_if_the_clock_stands_still(world):
    os.environ["ENGRAIN_NOW"] = clock.iso(clock.now())
    project = world.enable()
    with world.daemon_thread():
        queue(project, failures(3))
        until(lambda: world.stored(project) == 3)
        assert world.last_run(project) is None
        configure("[consolidate]\ninterval_seconds = 1")
        [notice] = until(lambda: world.desktop.notices)
    assert notice.project == project.path


def test_projects_are_followed_from_enable_to_disable(world):
    with world.daemon_thread():
        first = world.enable("first")
        queue(first, failures(1))
        until(lambda: world.stored(first) == 1)
        disable(world.db, first)
        second = world.enable("second")
        queue(second, failures(1))
        until(lambda: world.stored(second) == 1)
        queue(first, failures(1, start=1))
        queue(second, failures(1, start=1))
        until(lambda: world.stored(second) == 2)
    assert world.stored(first) == 1


def test_a_queue_in_a_folder_made_later_is_read(world):
    project = world.enable()
    queue(project, failures(1))
    with world.daemon_thread():
        until(lambda: world.stored(project) == 1)
        entry = {"type": "error", "command": "make", "exitCode": 2, "timestamp": "2026-03-15T12:00:00Z"}
        append(project.path / ".specwright/state/learning-queue.jsonl", [entry])
        until(lambda: world.stored(project) == 2)


def test_a_worktree_added_later_is_read(world, repo):
    subprocess.run(["git", "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    project = world.enable(repo.name)
    queue(project, failures(1))
    with world.daemon_thread():
        until(lambda: world.stored(project) == 1)
        subprocess.run(["git", "worktree", "add", "-q", world.folder / "branch"], check=True)
        queue(Project(world.folder / "branch"), failures(1, start=1))
        until(lambda: world.stored(project) == 2)


def test_transcripts_are_read_only_after_consent(world):
    project = world.enable()
    lay_out_recording("claude/interactive", project.path)
    queue(project, failures(1))
    with world.daemon_thread():
        assert until(lambda: world.stored(project)) == 1
        world.enable(transcripts=True)
        until(lambda: world.stored(project) > 1)


@pytest.mark.parametrize("client", [Copilot, Cursor, OpenCode])
def test_a_first_session_is_followed_as_it_goes_on(world, client):
    project = world.enable(transcripts=True)
    queue(project, failures(1))
    with world.daemon_thread(), ExitStack() as running:
        until(lambda: world.stored(project) == 1)
        if client is OpenCode:  # While it runs, new rows are only in the write-ahead log.
            running.enter_context(closing(open_opencode()))
        session = client(project.path).typed("Never edit the generated client by hand.")
        until(lambda: world.stored(project) == 2)
        session.typed("Always rebase before pushing.")
        until(lambda: world.stored(project) == 3)


def test_a_bulk_read_is_left_to_a_worker(world, monkeypatch):
    configure("[consolidate]\nthreshold = 100000")
    project, here = world.enable(), []
    queue(project, failures(collector.BUDGET_BYTES // 100))
    collect = jobs.collect
    monkeypatch.setattr(jobs, "collect", lambda *a, **k: here.append(collect(*a, **k)) or here[-1])
    with world.daemon_thread():
        until(lambda: world.stored(project) == collector.BUDGET_BYTES // 100)
    assert here[0].deferred
    assert not any(read.stored for read in here)


def test_an_append_waits_for_another_reader_and_is_not_lost(world):
    busy, other = world.enable("busy"), world.enable("other")
    queue(busy, failures(1))
    queue(other, failures(1))
    with world.daemon_thread():
        until(lambda: world.stored(busy) == world.stored(other) == 1)
        with world.db.lock(f"ingest-{busy.id}"):
            queue(busy, failures(1, start=1))
            queue(other, failures(1, start=1))
            until(lambda: world.stored(other) == 2)
        until(lambda: world.stored(busy) == 2)


def test_draining_does_not_hold_the_daemon_up_while_a_worker_runs(world, monkeypatch):
    project, entry = world.enable(drain=True), {"type": "error", "command": "make", "exitCode": 2}
    started, start = [], runner.WorkerProcess
    monkeypatch.setattr(runner, "WorkerProcess", lambda *a: started.append(start(*a)) or started[-1])
    capped = project.path / ".specwright/state/learning-queue.jsonl"
    queue(project, failures(10))
    with world.daemon_thread():
        with world.db.lock(f"project-{project.id}"):
            until(lambda: started)
            append(capped, [entry | {"timestamp": f"2026-03-15T12:{n:02}:00Z"} for n in range(60)])
            until(lambda: world.stored(project) == 70)
            queue(project, failures(1, start=10))
            until(lambda: world.stored(project) == 71)
        until(lambda: len(capped.read_text().splitlines()) < 60)


def test_a_project_is_announced_only_when_its_lessons_are_counted_with_the_others(world):
    first, second, third = map(world.enable, ("first", "second", "third"))

    def announced():
        return [notice.project for notice in world.desktop.notices]

    with world.daemon_thread():
        queue(first, failures(10))
        until(announced)
        with world.db.lock("sharing"):
            queue(second, failures(10))
            until(lambda: world.last_run(second))
            world.make_ready(third, "Use tabs.")
            until(lambda: third.path in announced())
    assert announced() == [first.path, third.path]


def test_bad_projects_are_reported_stop_no_other_and_may_recover(world):
    gone, piped, good = world.enable("gone"), world.enable("piped"), world.enable("good")
    shutil.rmtree(gone.path)
    os.mkfifo(piped.path / ".engrain/queue.jsonl")
    with world.daemon_thread():
        queue(good, failures(1))
        until(lambda: world.stored(good) == 1)
        until(lambda: f"{gone.path} is gone" in problems(world) and "not a regular file" in problems(world))
        (piped.path / ".engrain/queue.jsonl").unlink()
        queue(gone, failures(1))
        until(lambda: world.stored(gone) == 1 and not problems(world))


def test_settings_that_go_bad_are_reported_and_the_old_ones_kept(world):
    project = world.enable()
    with world.daemon_thread():
        configure('[consolidate]\nthreshold = "ten"')
        until(lambda: "consolidate.threshold" in problems(world))
        queue(project, failures(1))
        until(lambda: world.stored(project) == 1)
        configure("")
        until(lambda: not problems(world))


def test_a_passing_database_fault_loses_nothing(world, monkeypatch):
    project, is_due, faults = world.enable(), jobs.daily_is_due, [OSError(28, "No space left on device")]

    def fail_once(*arguments):
        if faults:
            raise faults.pop()
        return is_due(*arguments)

    monkeypatch.setattr(jobs, "daily_is_due", fail_once)
    queue(project, failures(1))
    with world.daemon_thread():
        until(lambda: world.stored(project) == 1 and not problems(world))
    assert not faults


def test_damage_found_while_running_ends_the_use_of_that_database(world, monkeypatch):
    def damaged(*_, **__):
        raise DamagedError("The database is damaged.")

    world.enable()
    monkeypatch.setattr(jobs, "collect", damaged)
    daemon = Daemon(world.db, Settings(), Wakeup(), world.desktop, RunningCode())
    assert daemon.run() is Ending.DATABASE_CHANGED


def test_a_candidate_made_ready_by_a_command_is_announced(world):
    project = world.enable()
    queue(project, failures(1))
    with world.daemon_thread():
        until(lambda: world.stored(project) == 1)
        world.make_ready(project, "Use pnpm")
        [notice] = until(lambda: world.desktop.notices)
    assert "Use pnpm" in notice.body


def test_descriptors_and_threads_do_not_grow_as_entries_come_and_queues_are_replaced(world):
    configure("[consolidate]\nthreshold = 100000\n")
    project = world.enable()

    def use(rounds):
        for _ in range(rounds):
            stored = world.stored(project)
            shutil.rmtree(project.path / ".engrain")
            queue(project, failures(1, start=stored))
            until(lambda stored=stored: world.stored(project) > stored)
        return len(os.listdir("/dev/fd")) + threading.active_count()

    with world.daemon_thread():
        warm = use(3)
        assert use(20) <= warm + 5  # One may be open or ending just then; a leak would add 20.
