"""A replay takes its commands from the read that came just before it."""

import pytest

from engrain.core.model import Gate, Project
from engrain.core.source import Reading
from engrain.worker.ingest import tail
from engrain.worker.registry import sources_for
from engrain.worker.sessions import mining, replay
from engrain.worker.sessions.events import Command
from engrain.worker.sessions.just_read import JustRead
from support.transcripts import WITH_FILES, Claude


@pytest.fixture(autouse=True)
def own_memory(monkeypatch):
    kept = JustRead(1 << 20)
    monkeypatch.setattr(mining, "JUST_READ", kept)
    monkeypatch.setattr(replay, "JUST_READ", kept)


def read(engrain):
    engrain("enable", "--transcripts")
    engrain("consolidate", "--force")


def replayed(repo, gate):
    project = Project(repo, transcripts=True)
    return replay.replay(project, sources_for(project), [(gate, replay.has_failed)], 200)[0].replay


@pytest.mark.parametrize("client", WITH_FILES)
def test_it_finds_what_the_files_hold_without_opening_them(engrain, repo, monkeypatch, client):
    monkeypatch.setattr(tail, "_BLOCK_BYTES", 1)
    client(repo).typed("go").ran("python a.py", "bash: python: command not found", 127).ran("python b.py")
    from_files = replayed(repo, Gate("python"))
    read(engrain)
    monkeypatch.delattr(replay, "stretches")
    assert replayed(repo, Gate("python")) == from_files
    assert (from_files.stopped, from_files.stopped_failed) == (2, 1)


@pytest.mark.parametrize("reads_on", [False, True])
def test_a_file_that_has_grown_is_opened(engrain, repo, reads_on):
    session = Claude(repo).typed("go").ran("python a.py")
    read(engrain)
    session.ran("python b.py")
    if reads_on:
        read(engrain)
    assert replayed(repo, Gate("python")).stopped == 2


def test_a_gate_that_depends_on_edits_sees_them(engrain, repo):
    session = Claude(repo).typed("go").ran("pytest")
    session.used("Edit", {"file_path": "a.py"}, "done")
    session.ran("git push")
    read(engrain)
    assert replayed(repo, Gate("git push", "pytest")).stopped == 1


def test_a_file_that_does_not_fit_is_forgotten_whole(repo):
    (path := repo / "session.jsonl").touch()
    kept, reading = JustRead(2000), Reading(Project(repo), path)
    commands = [(Command("1", "", "ls", "a" * 1000, False), "session")]
    kept.note(reading, commands, from_start=True)
    assert kept.commands(reading.project, path) == commands
    kept.note(reading, commands, from_start=False)
    assert kept.commands(reading.project, path) is None
