"""`rules show`, and moving a rule with `rules edit`."""

import os

import pytest

from support.cli import failures, tree
from support.hook import Session


@pytest.fixture
def rule(engrain):
    return engrain.json("approve", engrain.consolidated(failures())[0]["id"], "--yes")


def test_show_gives_text_places_gate_effect_and_evidence_from_anywhere(engrain, rule, home):
    engrain("rules", "gate", rule["id"], "--on", "python", "--yes")
    os.chdir(home)
    said = " ".join(engrain("rules", "show", rule["id"][:4]).out.split())
    parts = (rule["text"], ".claude/rules/engrain.md", "Gate `python`", "too early to tell", "python3 job2")
    assert [part for part in parts if part not in said] == []
    shown = engrain.json("rules", "show", rule["id"])
    assert (shown["gate"]["on"], len(shown["evidence"]), shown["effect"]["stops"]) == ("python", 3, 0)
    assert "engrain rules" in engrain("rules", "show", "nothing", code=1).err


def test_a_rule_moves_with_its_id_date_and_evidence_and_undo_moves_it_back(engrain, rule, repo, home):
    def moved(*options):
        engrain("rules", "edit", rule["id"], *options, "--yes")
        [now] = engrain.json("rules")
        assert (now["id"], now["approved_at"], len(now["evidence"])) == (rule["id"], rule["approved_at"], 3)
        return now["scope"], now["always"], [name for name, text in tree(repo).items() if b"python3" in text]

    written = tree(repo)
    assert moved("--target", "agents") == ("project", False, ["AGENTS.md"])
    assert moved("--target", "personal:global") == ("global", True, [])
    assert "python3" in Session(home).start()
    assert moved("--target", "personal", "--recall-only") == ("personal", False, [])
    assert (Session(home).start(), Session(repo).start()) == ("", "")
    assert moved("--always") == ("personal", True, [])
    assert "python3" in Session(repo).start()
    for _ in range(4):
        engrain("undo", "--yes")
    assert (tree(repo), engrain.json("rules")[0]["scope"]) == (written, "project")


def test_recall_only_takes_a_rule_out_of_its_file(engrain, rule, repo):
    edited = engrain.json("rules", "edit", rule["id"], "--recall-only", "--yes")
    assert (edited["scope"], edited["always"], b"python3" in b"".join(tree(repo).values())) == (
        "personal",
        False,
        False,
    )


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        (["--always"], 1, "--target personal"),
        (["--always", "--recall-only"], 2, "either"),
        (["--target", "claude"], 1, "already"),
        (["--target", "nowhere"], 1, "Choose from"),
        ([], 1, "--target NAME"),
    ],
)
def test_an_edit_that_cannot_be_made_says_why(engrain, rule, options, code, said):
    assert said in engrain("rules", "edit", rule["id"], *options, "--yes", code=code).err
