"""Cursor's transcripts, in the shape that other tools describe. No real one is recorded here."""

import json
import subprocess
from datetime import UTC, datetime

import pytest

from engrain.core.model import Project
from engrain.worker.registry import all_sources
from engrain.worker.sessions.digest import digest_file
from support.transcripts import Cursor, read_all

RULE = "Never edit the generated client by hand."


def repository(path):
    subprocess.run(["git", "init", "-q", path], check=True)
    return path


def texts(repo):
    return [found.text for found in read_all(repo).observations]


def test_prompts_and_replies_are_read_and_a_sub_agents_task_is_not(repo):
    session = Cursor(repo).typed("Fix it", "<attached_files>Always be kind.</attached_files>")
    session.said("I merged it.\n\n[REDACTED]").write({"type": "turn_ended"}).record("user", RULE)
    helper = Cursor(repo)
    helper.path = session.path.parent / "subagents" / helper.path.name
    helper.typed("Always be brief.")
    lines = digest_file(Project(repo), all_sources()["cursor"], session.path)
    assert [line.shown for line in lines] == [{"person": "Fix it"}, {"agent": "I merged it.", "person": RULE}]
    assert texts(repo) == [RULE]


@pytest.mark.parametrize(
    ("told", "hour", "minute"),
    [("9:07 PM (UTC+8)", 13, 7), ("12:07 AM (UTC-3:30)", 3, 37), ("12:07 PM (UTC)", 12, 7)],
)
def test_a_prompt_may_tell_its_time(repo, told, hour, minute):
    Cursor(repo).typed(RULE, f"<timestamp>Friday, Oct 2, 2026, {told}</timestamp>\n")
    assert read_all(repo).observations[0].timestamp == datetime(2026, 10, 2, hour, minute, tzinfo=UTC)


def test_a_chat_that_is_written_afresh_counts_once(engrain, repo):
    session = Cursor(repo).typed(RULE)
    engrain("enable", "--transcripts")
    engrain("consolidate", "--force")
    session.path.unlink()
    session.typed("Hello").typed(RULE).typed("Always rebase before pushing.")
    engrain("consolidate", "--force")
    assert engrain.counts()["observations"] == 2


@pytest.mark.parametrize("name", ["my shop", ".hidden/shop.v2_old", "店/café"])
def test_a_slug_is_spelled_out_from_the_folders_that_exist(tmp_path, name):
    root = repository(tmp_path / name)
    (root / "src/my-cart").mkdir(parents=True)
    places = [root, root / "src/my-cart", repository(root / "nested"), repository(f"{root}-admin")]
    for place in places:
        Cursor(place).typed(RULE)
    assert texts(root) == [RULE, RULE]
    assert sorted(start.folder for start in all_sources()["cursor"].starts()) == sorted(map(str, places))


def test_a_slug_of_two_projects_is_counted_and_not_read_until_cursor_says_which(engrain, repo, tmp_path):
    twin = repository(tmp_path / "shop_")
    session = Cursor(twin).typed(RULE)
    assert (texts(repo), texts(twin), engrain.json("scan")["unreadable_files"]) == ([], [], 1)
    (session.path.parents[2] / ".workspace-trusted").write_text(json.dumps({"workspacePath": str(twin)}))
    assert (texts(repo), texts(twin)) == ([], [RULE])


def test_an_older_chat_is_read_if_it_has_lines_and_otherwise_counted(engrain, repo):
    session = Cursor(repo)
    session.path = session.path.parent.with_suffix(".jsonl")
    session.typed(RULE)
    for path in (session.path.with_suffix(".txt"), session.path.with_name("other.txt")):
        path.write_text(f"user:\n{RULE}\n")
    scanned = engrain.json("scan")
    assert (scanned["sessions"], scanned["unreadable_files"]) == (1, 1)
