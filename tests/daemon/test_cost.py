"""Following an agent costs the same however long the history is. Work is counted, never timed."""

import json
import os
import sqlite3
import threading
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from engrain.core import clock
from engrain.core.settings import Settings
from engrain.daemon import collector, loop
from engrain.daemon.following import Followed
from engrain.daemon.problems import Problems
from engrain.daemon.runner import Runner
from engrain.daemon.watcher import Watcher
from engrain.db import cursors, facts, reads
from engrain.db.engine import open_database
from engrain.worker import jobs
from support.cli import failures
from support.daemons import queue, until
from support.reading import reader
from support.transcripts import CLIENTS, Claude, Codex, Cursor, OpenCode, open_opencode

ORDERS = ("Never edit the generated client by hand.", "Always rebase before pushing.", "Never push to trunk.")


class Following:
    """A collector that is driven from the test's thread."""

    def __init__(self, world, watcher):
        self.world, self.watcher, self.problems = world, watcher, Problems()
        self.collector = collector.Collector(
            world.db, watcher, Runner(self.problems, lambda: None), self.problems
        )

    def start(self):
        for project in self.world.enabled():
            jobs.collect(self.world.db, project, Settings())
        self.collector.follow(self.world.enabled())
        self.step()

    def step(self):
        for project_id, change in self.watcher.changes().items():
            self.collector.notice(project_id, change)
        until(lambda: self.collector.read_next(Settings(), lambda *_: None) == float("inf"))

    def stores(self, project, count):
        until(lambda: self.step() or self.world.stored(project) == count)


@pytest.fixture
def following(world, monkeypatch):
    monkeypatch.setattr(collector, "_UNHURRIED_SECONDS", 0)
    monkeypatch.setattr(collector, "_LONGEST_REST_SECONDS", 0)
    with closing(Watcher(lambda: None)) as watcher, closing(open_opencode()):
        yield Following(world, watcher)


@pytest.fixture
def work(monkeypatch):
    """Notes each path that the test's thread looks at or lists, and counts SQLite's steps in hundreds."""
    seen, steps, connect = set(), Counter(), sqlite3.connect

    def counted(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_progress_handler(lambda: steps.update(["steps"]), 100)
        return connection

    def noting(real, verb):
        def noted(path=".", *arguments, **options):
            if threading.current_thread() is threading.main_thread():
                seen.add((verb, str(path)))
            return real(path, *arguments, **options)

        return noted

    @contextmanager
    def measuring():
        seen.clear()
        steps.clear()
        with monkeypatch.context() as patch:
            for name, verb in (("stat", "stat"), ("scandir", "list"), ("listdir", "list")):
                patch.setattr(os, name, noting(getattr(os, name), verb))
            yield seen, steps

    monkeypatch.setattr(sqlite3, "connect", counted)
    return measuring


@pytest.fixture
def searches(monkeypatch):
    """The sources, queues too, that were searched whole."""
    names, search = [], Followed.name_folders
    monkeypatch.setattr(Followed, "name_folders", lambda *a: names.append(a[-1].name) or search(*a))
    return names


def history(client, folder, count):
    sessions = [client(folder).at("2026-01-05T10:00:00Z").typed("fix the cart") for _ in range(count)]
    for path in (session.path for session in sessions if session.path.is_file()):
        for aged in (path, path.parent):
            os.utime(aged, (0, 0))
    return sessions


@pytest.mark.parametrize("client", [*CLIENTS, Cursor])
def test_appends_and_new_sessions_look_at_no_old_session(world, following, work, searches, client):
    project, other = world.enable(transcripts=True), world.enable("other", transcripts=True)
    old = [*history(client, project.path, 5), *history(client, other.path, 2)]
    live = client(project.path).typed("fix the totals")
    following.start()
    searches.clear()
    with work() as (seen, _):
        live.typed(ORDERS[0])
        following.stores(project, 1)
        new = client(project.path).typed(ORDERS[1])
        following.stores(project, 2)
        new.typed(ORDERS[2])
        following.stores(project, 3)
    assert (searches, world.stored(other)) == ([], 0)
    assert not [path for _, path in seen if any(session.id in path for session in old)]
    if client is not OpenCode:
        assert ("list", os.path.commonpath([live.path, new.path])) not in seen


def test_the_rows_read_for_an_append_to_a_database_do_not_grow(work, world, following):
    project, costs = world.enable(transcripts=True), []
    for stored, count in enumerate((220, 600), 1):
        history(OpenCode, world.folder / "elsewhere", count)
        live = OpenCode(project.path).typed("fix the totals")
        following.start()
        live.typed(ORDERS[stored])
        with work() as (_, steps):
            until(lambda: following.step() or steps["steps"] > 5)
        following.stores(project, stored)
        costs.append(steps["steps"])
    assert costs[1] < 2.2 * costs[0]  # An append may be read in two goes. All rows would be nearly 4 times.


def test_a_sub_agent_of_a_session_that_is_resumed_is_followed(world, following, searches):
    project = world.enable(transcripts=True)
    resumed = Claude(project.path).typed("fix the cart")
    os.utime(resumed.path, (0, 0))
    following.start()
    searches.clear()
    resumed.typed(ORDERS[0])
    following.stores(project, 1)
    for stored, folder in enumerate(("subagents", "subagents/workflows/one"), 2):
        agent = Claude(project.path)
        agent.path = resumed.path.with_suffix("") / folder / f"agent-{stored}.jsonl"
        agent.said("Looking.")
        following.step()
        agent.ran(f"tool{stored} run", f"bash: tool{stored}: command not found", 127)
        following.stores(project, stored)
    assert searches == []


def test_a_queue_among_the_transcripts_is_still_heard(world, following):
    project = world.enable(transcripts=True)
    live = Claude(project.path).typed("fix the totals")
    following.start()
    live.path.with_name("learnings-queue.json").write_text(json.dumps([{"message": ORDERS[0]}]))
    following.stores(project, 1)


def test_a_file_keeps_one_cursor_when_the_agents_folder_is_a_link(world, following, home, tmp_path):
    (tmp_path / "dotfiles").mkdir()
    (home / ".claude").symlink_to(tmp_path / "dotfiles")
    project = world.enable(transcripts=True)
    live = Claude(project.path).typed("fix the totals")
    following.start()
    live.typed(ORDERS[0])
    following.stores(project, 1)
    with world.db.read() as connection:
        assert list(cursors.of_source(connection, project.id, "claude")) == [str(live.path)]


def test_a_transcript_that_is_archived_keeps_its_cursor(world, following, home):
    project = world.enable(transcripts=True)
    live = Codex(project.path).typed(ORDERS[0])
    (home / ".codex/archived_sessions").mkdir()
    following.start()
    archived = live.path.rename(home / ".codex/archived_sessions" / live.path.name)

    def paths():
        with world.db.read() as connection:
            return list(cursors.of_source(connection, project.id, "codex"))

    until(lambda: following.step() or paths() == [str(archived)])
    assert world.stored(project) == 1


def test_an_unreadable_transcript_stays_reported_and_makes_no_append_a_search(world, following, searches):
    project = world.enable(transcripts=True)
    live = Claude(project.path).typed("fix the totals")
    damaged = live.path.with_name("damaged.jsonl.zst")
    damaged.write_text("not compressed")
    following.start()
    searches.clear()
    live.typed(ORDERS[0])
    queue(project, failures(1))
    following.stores(project, 2)
    assert (set(searches), following.problems.has(project.id, "read")) == ({"queue"}, True)
    damaged.unlink()
    until(lambda: following.step() or not following.problems.has(project.id, "read"))


@pytest.mark.parametrize("client", [*CLIENTS, Cursor])
def test_the_sweep_finds_an_append_that_raised_no_event(world, following, monkeypatch, searches, client):
    project = world.enable(transcripts=True)
    live = client(project.path).typed("fix the totals")
    monkeypatch.setattr(following.watcher, "dispatch", lambda event: None)
    following.start()
    searches.clear()
    live.typed(ORDERS[0])
    following.watcher.sweep()
    following.stores(project, 1)
    assert searches == []


def test_a_source_in_use_is_searched_at_the_next_sweep_out_of_turn(world, following):
    world.enable("first")
    project = world.enable(transcripts=True)
    live, resumed = Codex(project.path), Codex(project.path)
    unwatched = Path.home() / ".codex/sessions/2025/01/01"
    unwatched.mkdir(parents=True)
    resumed.path = resumed.path.rename(unwatched / resumed.path.name)
    os.utime(resumed.path, (0, 0))
    following.start()
    resumed.typed(ORDERS[0])
    live.typed(ORDERS[1])
    following.stores(project, 1)
    following.collector.sweep()
    following.stores(project, 2)


def test_storing_neither_counts_unread_sessions_nor_reloads_the_projects(world, repo, monkeypatch):
    counts, unread_files, refresh = Counter(), reads.unread_files, loop.Daemon._refresh
    monkeypatch.setattr(reads, "unread_files", lambda *a: counts.update(["unread"]) or unread_files(*a))
    monkeypatch.setattr(loop.Daemon, "_refresh", lambda self: counts.update(["refresh"]) or refresh(self))
    with reader() as model:
        model.configure()
        project = world.enable(transcripts=True, deep_reader="127.0.0.1")
        live = Claude(project.path).at(clock.iso(clock.now())).typed(ORDERS[0])
        with world.daemon_thread():
            until(lambda: world.stored(project) == 1)
            for stored, order in enumerate(ORDERS[1:], 2):
                before = counts.copy()  # The first round lets the daemon's start end.
                live = Claude(project.path).at(live.time).typed(order)
                until(lambda stored=stored: world.stored(project) == stored)
            assert counts == before


def test_of_runs_in_quick_succession_only_the_first_searches_the_history(world, work):
    project = world.enable(transcripts=True)
    [old] = history(Claude, project.path, 1)
    for minute, searches in (("00", True), ("01", False), ("29", False), ("31", True)):
        os.environ["ENGRAIN_NOW"] = f"2026-03-15T12:{minute}:00Z"
        with work() as (seen, _):
            jobs.run_project(world.db, *world.enabled(), Settings())
        assert (("stat", str(old.path)) in seen) == searches


def test_only_the_commits_of_others_count_as_news(world):
    def write(db):
        with db.write() as connection:
            facts.put(connection, "mark", os.urandom(4).hex())

    world.db.was_written_by_others()
    write(world.db)
    assert not world.db.was_written_by_others()
    with closing(open_database()) as other:
        write(other)
    write(world.db)
    assert world.db.was_written_by_others()
    assert not world.db.was_written_by_others()
