"""What merges, formatters and stray edits do to a shared rule file."""

import re
import subprocess

import pytest

from support.cli import tree
from support.hook import Session
from support.library import commit_all, git

MONEY, PNPM, CLOSE = (
    "Store money as *integer* cents.",
    "Install packages with pnpm.",
    "<!-- /engrain:rule -->\n",
)


def remember(engrain, text, target="agents"):
    return engrain.json("remember", text, "--target", target, "--yes")["id"]


def texts(engrain):
    return sorted(rule["text"] for rule in engrain.json("rules"))


def complaints(engrain):
    checks = engrain.json("doctor", code=None)["checks"]
    return [check for check in checks if check["area"] == "rule files" and check["level"] != "ok"]


def money_block(text):
    return re.search(r"<!-- engrain:rule \w+ -->\n- Store.*\n.*\n", text)[0]


def merged(engrain, repo, target, ours=MONEY, theirs=PNPM):
    """Whether git merged two branches, each with a new rule, by itself."""
    commit_all()
    git("switch", "-qc", "theirs")
    remember(engrain, theirs, target)
    commit_all()
    git("switch", "-q", "main")
    remember(engrain, ours, target)
    commit_all()
    return not subprocess.run(["git", "merge", "--no-edit", "theirs"], capture_output=True).returncode


@pytest.fixture
def file(engrain, repo):
    (repo / "AGENTS.md").write_text("# Shop\n\n- Keep it short.\n")
    engrain("enable")
    return repo / "AGENTS.md"


DAMAGE = {
    "prettier": (
        lambda t: re.sub(r"(?m)^(- Store.*)", r"\n\1\n", t).replace(" *integer*", "\n  _integer_"),
        "",
    ),
    "markdownlint": (lambda t: t.replace("\n- ", "\n* "), ""),
    "windows": (lambda t: t.replace("\n", "\r\n"), ""),
    "closer lost": (lambda t: t.replace(CLOSE, "", 1), "lost its closing comment"),
    "opener lost": (
        lambda t: re.sub(r"<!-- engrain:rule \w+ -->\n", "", t, count=1),
        "lost its opening comment",
    ),
    "closer doubled": (lambda t: t.replace(CLOSE, CLOSE * 2, 1), "doubled marker"),
    "opener doubled": (
        lambda t: re.sub(r"<!-- engrain:rule \w+ -->\n", r"\g<0>\g<0>", t, count=1),
        "doubled",
    ),
    "twice": (lambda t: f"{t}\n{money_block(t)}", "stands twice"),
    "both accepted": (lambda t: t.replace(f"{CLOSE}\n", "", 1), "lost its closing comment"),
}


@pytest.mark.parametrize(
    "command", [("rules", "retire"), ("undo",), ("rules", "edit", "--text", "Use decimals.")]
)
@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_block_is_named_and_still_changed_whole(engrain, file, name, command):
    harm, named = DAMAGE[name]
    rule, _ = remember(engrain, MONEY), remember(engrain, PNPM)
    file.write_text(harm(file.read_text()))
    assert [named in one["message"] and bool(one["fix"]) for one in complaints(engrain)] == [True] * bool(
        named
    )
    engrain(*command, rule, "--yes")
    assert texts(engrain) == [PNPM, *["Use decimals."] * ("edit" in command)]
    assert "cents" not in file.read_text()
    assert "Keep it short." in file.read_text()
    assert complaints(engrain) == []


@pytest.mark.parametrize(
    ("harm", "named"),
    [
        (lambda t: t.replace(money_block(t), f"- {MONEY}\n"), "lost the comments"),
        (lambda t: f"{t}<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs\n", "merge conflict"),
        (lambda t: t.replace("- Store", "<!-- engrain:rule other -->\n- Store"), "stand together"),
        (lambda t: re.sub(f"{CLOSE}\n<!-- engrain:rule .*\n", "\n", t), "enclose other text"),
        (lambda t: t.replace(CLOSE, f"\nTag each release.\n{CLOSE}", 1), "enclose other text"),
        (lambda t: t.replace("- Store", "## Billing\n- Store"), "enclose other text"),
        (lambda t: t.replace(CLOSE, f"<!-- owner: finance -->\n{CLOSE}", 1), "enclose other text"),
    ],
)
def test_where_it_is_unclear_what_to_change_nothing_is(engrain, repo, file, harm, named):
    rule = remember(engrain, MONEY)
    remember(engrain, PNPM)
    file.write_text(harm(file.read_text()))
    before = tree(repo)
    for command in (("rules", "retire"), ("undo",), ("rules", "edit", "--text", "Use decimals.")):
        assert re.search(
            f"{named}|There is no rule", " ".join(engrain(*command, rule, "--yes", code=1).err.split())
        )
    assert tree(repo) == before


def test_undoing_an_edit_and_a_retirement_outlasts_a_formatter(engrain, file):
    rule = remember(engrain, MONEY)
    remember(engrain, PNPM)
    for command in (("edit", "--text", "Use decimals."), ("retire",)):
        engrain("rules", *command, rule, "--yes")
        file.write_text(file.read_text().replace("\n- ", "\n\n* "))
        engrain("undo", "--yes")
        assert texts(engrain) == [PNPM, MONEY]


@pytest.mark.parametrize("target", ["claude", "cursor"])
def test_in_a_rules_folder_two_branches_never_conflict(engrain, repo, file, target):
    assert merged(engrain, repo, target)
    assert (texts(engrain), complaints(engrain)) == ([PNPM, MONEY], [])
    for rule in engrain.json("rules"):
        engrain("rules", "retire", rule["id"], "--yes")
    assert not list(repo.glob(".*/rules/engrain-*"))


def test_in_one_file_most_branches_pick_different_places(engrain, repo, file):
    git("remote", "add", "origin", "elsewhere")
    for number in range(12):
        remember(engrain, f"Keep widget{number} tidy.")
    ids = [remember(engrain, f"Name gadget{number} well.") for number in range(6)]
    assert re.findall(r"engrain:rule (\w+)", file.read_text())[-6:] != ids
    assert file.read_text().startswith("# Shop\n\n- Keep it short.\n\n<!--")
    assert (len(texts(engrain)), complaints(engrain)) == (18, [])


def test_during_a_conflict_both_rules_are_read_and_no_marker(engrain, repo, file):
    assert not merged(engrain, repo, "agents")
    assert texts(engrain) == [PNPM, MONEY]
    assert Session(repo).prompt("install packages") == f"<past-corrections>\n- {PNPM}\n</past-corrections>"
    assert [one["level"] for one in complaints(engrain)] == ["problem"]
    assert "merge conflict" in engrain("remember", "Be brief.", "--target", "agents", "--yes", code=1).err


def test_a_new_block_is_written_as_the_projects_formatter_would_leave_it(engrain, repo, file):
    file.write_text("* Keep it short.\n")
    (repo / ".prettierrc").write_text("{}")
    rule = remember(engrain, PNPM)
    assert file.read_text().endswith(f"<!-- engrain:rule {rule} -->\n\n* {PNPM}\n\n{CLOSE}")


def test_no_formatter_is_looked_for_behind_a_link_that_leaves_the_project(engrain, repo, file, home):
    file.write_text("* Keep it short.\n")
    (home / "package.json").write_text('{"devDependencies": {"prettier": "3"}}')
    (repo / "package.json").symlink_to(home / "package.json")
    rule = remember(engrain, PNPM)
    assert file.read_text().endswith(f"<!-- engrain:rule {rule} -->\n* {PNPM}\n{CLOSE}")
