"""What a command reports is what happened."""

import json
import re
import subprocess
from datetime import UTC, datetime

import pytest
from markdown_it import MarkdownIt

from engrain.core.markdown import names_as_code
from engrain.worker.agents.account import LARGEST
from support.cli import failures
from support.formats import put


def run_git(*arguments):
    subprocess.run(["git", *arguments], check=True, capture_output=True)


@pytest.fixture
def on_branch(engrain):
    """The id of a rule that was approved with --branch."""
    run_git("commit", "--allow-empty", "-m", "Start")
    (candidate,) = engrain.consolidated(failures())
    engrain("approve", candidate["id"], "--branch", "--yes")
    return candidate["id"]


def test_undo_refuses_what_lies_on_another_branch(engrain, on_branch):
    run_git("switch", "main")
    assert f"branch engrain/{on_branch}, which is not checked out" in engrain("undo", "--yes", code=1).err
    run_git("branch", "-D", f"engrain/{on_branch}")
    assert "no longer held the change" in engrain("undo", "--yes").err
    assert [candidate["state"] for candidate in engrain.json("candidates")] == ["ready"]


def test_undo_on_the_branch_says_that_the_commit_stays(engrain, on_branch):
    assert f"The commit on the branch engrain/{on_branch} stays" in engrain("undo", "--yes").err
    assert engrain.json("rules") == []


def test_no_rule_goes_where_it_could_not_be_read_back(engrain, repo):
    content = "x" * (LARGEST - 10) + "\n"
    put(repo / "AGENTS.md", content)
    refusal = engrain("remember", "Keep totals in cents.", "--target", "agents", "--yes", code=1)
    assert "4 MB" in refusal.err
    assert (repo / "AGENTS.md").read_text() == content


@pytest.mark.parametrize("written", [0.4, "0.4", " 0,4 ", "40%", "Low"])
def test_import_keeps_a_confidence_however_it_is_written(engrain, written):
    engrain(
        "import", "-", "--yes", stdin=json.dumps({"text": "Keep totals in cents.", "confidence": written})
    )
    assert json.loads(engrain("export").out)["confidence"] == 0.4


@pytest.mark.parametrize("written", ["sure", 40, True, "nan"])
def test_import_refuses_a_confidence_that_it_cannot_read(engrain, written):
    line = json.dumps({"text": "Keep totals in cents.", "confidence": written})
    assert '"confidence" must be' in engrain("import", "-", "--yes", stdin=line, code=1).err


def test_an_entry_from_the_future_counts_as_of_today(engrain):
    engrain.consolidated(failures(2) + failures(1, start=2, timestamp="2062-01-01T00:00:00Z"))
    shown = engrain("report", "--json").out + engrain("candidates", "--json").out
    assert max(re.findall(r"\d{4}-\d\d-\d\d", shown)) <= f"{datetime.now(UTC):%Y-%m-%d}"


NAMES = ("__init__.py", "@docs/setup.md", "**/*.ts", "<branch>")


@pytest.mark.parametrize(
    "target", ["claude", "agents", "cursor", "afc", "specwright", "skill:notes", "learnings"]
)
def test_names_stay_text_in_every_target(engrain, repo, target):
    put(repo / ".claude/skills/notes/SKILL.md", "# Notes\n")
    text = "Keep {} empty, as {} says, and lint {} on {}.".format(*NAMES)
    engrain("remember", text, "--target", target, "--yes")
    (rule,) = engrain.json("rules")
    assert rule["text"] == text
    for path in repo.rglob("*.md*"):
        body = re.sub(r"(?s)\A---\n.*?\n---\n", "", path.read_text())
        tokens = [child for token in MarkdownIt().parse(body) for child in token.children or ()]
        assert not [t.content for t in tokens if t.type == "text" and re.search("init|@docs", t.content)]
    engrain("rules", "retire", rule["id"], "--yes")
    assert engrain.json("rules") == []


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("See (@docs/a.md).", "See (`@docs/a.md`)."),
        ("Call __len__() and _private.", "Call `__len__()` and `_private`."),
        ("A lone ` before @file", "A lone \\` before `@file`"),
        ("Leave `@file`, ``a ` __b__``, me@example.com, snake_case and 2 * 3.", None),
        ("**Never push.** Do *not* ask.", None),
    ],
)
def test_only_names_that_read_as_markup_become_code(text, written):
    assert names_as_code(text) == (written or text)
    assert names_as_code(written or text) == (written or text)
