import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from engrain.core import paths
from engrain.core.settings import Settings
from engrain.db import backups, engine
from engrain.db.engine import head_revision, open_database, open_in_memory
from engrain.db.schema import metadata
from engrain.worker import jobs
from support.cli import failures
from support.databases import at_first_revision
from support.samples import SAMPLE_NOW


@pytest.fixture
def path():
    return Path(paths.database_file())


def revision(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("SELECT version_num FROM alembic_version").fetchone()[0]


def daily_job(day=0):
    with closing(open_database()) as db:
        jobs.run_daily(db, Settings(), SAMPLE_NOW + timedelta(days=day))


def test_the_migrations_build_the_tables_that_queries_expect():
    def declared(name, kind, _):
        return kind != "table" or name in metadata.tables

    with open_in_memory().read() as connection:
        assert (
            compare_metadata(
                MigrationContext.configure(connection, opts={"include_name": declared}), metadata
            )
            == []
        )


def test_an_older_database_is_copied_and_then_migrated_but_not_by_status(engrain, repo, path):
    at_first_revision(path, repo)
    assert (engrain.counts()["observations"], revision(path)) == (1, "0001")
    assert [found["text"] for found in engrain.json("search", "--in", "observations")] == ["kept"]
    engrain("candidates")
    assert [revision(file) for file in (path, *backups.available(path))] == [head_revision(), "0001"]


def test_a_stored_time_in_the_future_becomes_the_time_of_storing(engrain, repo, path):
    at_first_revision(path, repo)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE observations SET stored_at = 1000, timestamp = 3e9")
    engrain("candidates")
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT timestamp FROM observations").fetchall() == [(1000,)]


def test_a_newer_database_is_refused_and_left_alone(engrain, path):
    engrain("enable")
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    for command in ("status", "candidates", "consolidate"):
        assert "newer engrain" in engrain(command, code=1).err
    assert revision(path) == "9999"


def test_processes_that_start_at_once_all_succeed_and_count_each_line_once(engrain):
    engrain.queue(failures(30))
    racers = [
        subprocess.Popen("engrain enable && engrain consolidate", shell=True, stdout=subprocess.DEVNULL)
        for _ in range(4)
    ]
    assert [racer.wait() for racer in racers] == [0] * 4
    assert [found["count"] for found in engrain.json("candidates")] == [30]


def test_state_is_readable_by_its_owner_alone(engrain, path):
    (found,) = engrain.consolidated(failures())
    engrain("approve", found["id"], "--yes")
    daily_job()
    assert [file for file in (path.parent, *path.parent.rglob("*")) if file.stat().st_mode & 0o077] == []


def test_daily_backups_are_kept_a_few_deep(path):
    for day in range(5):
        daily_job(day)
    assert [file.stem for file in backups.available(path)] == [f"daily-2026-03-{day}" for day in (19, 18, 17)]


def test_a_damaged_database_is_set_aside_and_can_be_restored(engrain, path):
    engrain.consolidated(failures())
    daily_job()
    path.write_bytes(b"not a database" * 500)
    assert "engrain restore" in engrain("doctor", code=3).out
    assert "engrain restore" in engrain("status", code=3).out
    assert "set aside" in engrain("candidates", code=1).err
    assert [file.read_bytes() for file in backups.damaged_files(path)] == [b"not a database" * 500]
    for day in range(1, 5):
        daily_job(day)
    engrain("restore", "--yes")
    assert len(engrain.json("candidates")) == 1
    engrain("status")
    assert any(file.read_bytes() == b"not a database" * 500 for file in path.parent.rglob("damaged-*.db"))


def test_an_old_sqlite_is_named_as_the_cause(engrain, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    engine._require_capable_sqlite.cache_clear()
    assert "needs SQLite 3.26 or newer" in engrain("enable", code=1).err
