import sqlite3
from contextlib import closing

import pytest

from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.worker.consolidate import build, run
from support.cli import failures, tree
from support.daemons import configure
from support.samples import SAMPLE_NOW, lay_out
from support.terminal import Terminal


def rows():
    with closing(sqlite3.connect(paths.database_file())) as db:
        return list(db.iterdump())


def said(*texts):
    return [{"type": "correction", "text": text, "session": text} for text in texts]


@pytest.mark.parametrize("grouping", ["similar", "keywords"])
def test_the_specwright_sample_gives_its_groups_and_scores(engrain, repo, monkeypatch, grouping):
    monkeypatch.setenv("ENGRAIN_NOW", SAMPLE_NOW.isoformat())
    configure(f'[consolidate]\ngrouping = "{grouping}"\n')
    lay_out("specwright", repo)
    assert [(c["state"], c["type"], c["count"], c["score"]) for c in engrain.consolidated()] == [
        ("ready", "error", 4, 11),
        ("ready", "correction", 3, 10.5),
        ("documented", "error", 3, 9),
        ("ready", "error", 3, 6),
    ]


@pytest.mark.parametrize("command", ["consolidate", "review", "prune"])
def test_a_dry_run_changes_no_file_and_no_row(engrain, repo, command):
    lay_out("specwright", repo)
    engrain("enable", "--drain")
    queue = engrain.queue(failures(1000))
    before = tree(repo), rows(), queue.read_bytes()
    shown = engrain(command, "--dry-run").out
    assert (tree(repo), rows(), queue.read_bytes()) == before
    assert "vitest" in shown or command == "prune"


def test_below_the_threshold_nothing_is_grouped(engrain):
    engrain("enable")
    engrain.queue(failures(9))
    assert "below the threshold of 10" in engrain("consolidate").out
    assert engrain.json("candidates") == []
    engrain.queue(failures(1, start=9))
    assert engrain.json("consolidate")["ready"] == 1


@pytest.mark.parametrize(
    ("entries", "states"),
    [
        (failures(1), []),
        (failures(2), ["watching"]),
        (failures(3), ["ready"]),
        (failures(5, session="one"), ["watching"]),
        (failures(3, session=None), ["ready"]),
        (said("Never edit the generated client by hand"), ["ready"]),
        (said("make the button blue"), []),
    ],
)
def test_what_makes_a_candidate_ready(engrain, entries, states):
    assert [found["state"] for found in engrain.consolidated(entries)] == states


@pytest.mark.parametrize("look_at_all", [2000, 0])
def test_a_candidate_keeps_its_id_as_evidence_arrives(engrain, monkeypatch, look_at_all):
    monkeypatch.setattr(run, "LOOK_AT_ALL", look_at_all)
    others = [failures(1, missing=f"tool{chr(97 + n // 26)}{chr(97 + n % 26)}")[0] for n in range(60)]
    engrain.consolidated(others + failures(1))
    (first,) = engrain.consolidated(failures(1, start=1))
    (later,) = engrain.consolidated(failures(1, start=2))
    assert (later["id"], later["state"], len(later["evidence"])) == (first["id"], "ready", 3)


def test_a_run_that_fails_halfway_leaves_its_observations_for_the_next(engrain, monkeypatch):
    def fail(*_):
        raise EngrainError("Drafting failed.")

    engrain("enable")
    engrain.queue(failures())
    with monkeypatch.context() as patched:
        patched.setattr(build, "draft", fail)
        engrain("consolidate", "--force", code=1)
    assert engrain.counts()["new"] == 3
    assert [found["count"] for found in engrain.consolidated()] == [3]


def test_a_rule_written_by_hand_documents_a_candidate_until_it_is_removed(engrain, repo):
    (found,) = engrain.consolidated(failures())
    (repo / "CLAUDE.md").write_text(f"- {found['rule']}\n")
    (found,) = engrain.consolidated()
    assert (found["state"], found["duplicates"][0]["path"]) == ("documented", str(repo / "CLAUDE.md"))
    (repo / "CLAUDE.md").unlink()
    assert engrain.consolidated()[0]["state"] == "ready"


def test_a_dismissed_lesson_stays_dismissed_in_other_words_but_its_opposite_does_not(engrain):
    (found,) = engrain.consolidated(said("use pnpm not npm", "no, pnpm instead of npm", "use pnpm, not npm!"))
    engrain("dismiss", found["id"], "--yes")
    assert engrain.consolidated(said("always use pnpm rather than npm", "stop using npm, we use pnpm")) == []
    assert engrain.counts()["pending"] == 0
    assert len(engrain.consolidated(said("always use npm, never pnpm"))) == 1


def test_scan_needs_no_set_up_and_stores_nothing(engrain, tmp_path):
    engrain.queue(failures(4))
    found = engrain.json("scan")
    assert (found["sessions"], found["repeats"], found["covered"], found["candidates"][0]["count"]) == (
        4,
        3,
        3,
        4,
    )
    assert not (tmp_path / "state").exists()


def test_a_lesson_that_was_reset_while_documented_can_come_back(engrain, repo):
    (found,) = engrain.consolidated(failures())
    (repo / "CLAUDE.md").write_text(f"- {found['rule']}\n")
    Terminal("review").finish()
    engrain("reset", "--yes")
    (repo / "CLAUDE.md").unlink()
    assert [(c["state"], c["count"]) for c in engrain.consolidated(failures(4, start=5))] == [("ready", 4)]
