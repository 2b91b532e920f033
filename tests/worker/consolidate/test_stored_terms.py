import sqlite3
from contextlib import closing

from engrain.core import paths
from engrain.worker.consolidate import run
from support import releases
from support.cli import failures
from support.samples import SAMPLE_NOW


def sql(statement):
    with closing(sqlite3.connect(paths.database_file())) as db, db:
        return db.execute(statement).fetchall()


def test_the_indexes_of_the_first_release_are_made_again(engrain, repo, monkeypatch):
    monkeypatch.setenv("ENGRAIN_NOW", SAMPLE_NOW.isoformat())
    releases.lay_out(releases.RELEASES / "0.1.0", repo)
    sql("UPDATE observation_terms SET terms = 'outdated'")
    entries = set(sql("SELECT fingerprint FROM recall_entries"))
    engrain.consolidated()
    assert sql("SELECT rowid FROM observation_terms('outdated')") == []
    assert sql("SELECT rowid FROM observation_terms('tile')")
    assert "Use pnpm, not npm." in engrain("recall", "npm install").out
    assert entries
    assert entries.isdisjoint(sql("SELECT fingerprint FROM recall_entries"))


def test_a_large_project_still_finds_its_groups_after_the_terms_change(engrain, monkeypatch):
    monkeypatch.setattr(run, "LOOK_AT_ALL", 0)
    others = [failures(1, missing=f"tool{chr(97 + n // 26)}{chr(97 + n % 26)}")[0] for n in range(30)]
    engrain.consolidated(others + failures(2))
    sql("UPDATE observation_terms SET terms = 'outdated'")
    monkeypatch.setattr(run, "INDEX_VERSION", 0)
    assert [found["count"] for found in engrain.consolidated(failures(1, start=2))] == [3]
