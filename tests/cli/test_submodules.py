"""What the hook gives in a submodule is also what the commands know there."""

import os

import pytest

from support.projects import git, repository

ALWAYS, NEVER = "Always run make tidy before committing.", "Never run make tidy before committing."


@pytest.fixture
def outer(engrain, repo, home):
    """The parent's personal rule. Commands then run in its submodule."""
    git(repository(repo), "submodule", "add", repository(home / "lib"), "vendor/lib")
    engrain("remember", "Use pnpm, not npm.", "--target", "claude", "--yes")
    rule = engrain.json("remember", ALWAYS, "--yes")
    os.chdir(repo / "vendor/lib")
    return rule["id"]


def texts(engrain, *command):
    return [rule["text"] for rule in engrain.json(*command)]


def test_a_conflict_with_the_parent_is_found_and_overriding_it_retires_nothing(engrain, outer, repo):
    assert [match["id"] for match in engrain.json("check", NEVER)[0]["conflicts"]] == [outer]
    assert "CONFLICT" in engrain("remember", NEVER, "--yes", code=1).err
    assert engrain.json("remember", NEVER, "--override", "--yes")["retired"] == []
    assert texts(engrain, "rules") == [NEVER, ALWAYS]
    assert ALWAYS in texts(engrain, "rules", "--project", repo)
    assert engrain.json("check", NEVER, "--project", repository(repo / "vendor/own"))[0]["conflicts"] == []


def test_the_parents_personal_rules_are_listed_and_managed_but_stay_its_own(engrain, outer, repo):
    assert texts(engrain, "rules") == texts(engrain, "search", "tidy") == [ALWAYS]
    said = engrain("rules").out
    assert ("shop and its submodules" in said, "no rules yet" in said) == (True, False)
    assert engrain.json("rules", "show", outer)["project"] == str(repo)
    assert engrain("export", "--all").out.count(outer) == 1
    engrain("rules", "retire", outer, "--yes")
    assert ALWAYS not in texts(engrain, "rules", "--project", repo)
    engrain("undo", outer, "--yes")
    assert texts(engrain, "rules") == [ALWAYS]


def test_an_exported_exception_is_accepted_beside_the_parents_rule(engrain, outer):
    exception = engrain.json("remember", NEVER, "--override", "--yes")
    exported = engrain("export", "--all").out
    engrain("undo", exception["id"], "--yes")
    assert "Imported 1 rule" in engrain("import", "-", "--yes", stdin=exported).out
