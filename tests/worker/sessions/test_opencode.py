"""OpenCode's database as a source."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from engrain.core.model import Type, Voice
from engrain.worker.agents.opencode import database, store
from support.cli import tree
from support.transcripts import OpenCode, open_opencode, read_all

RULE = "Never edit the generated client by hand."
MISSING = ("python app.py", "zsh: command not found: python", 127)
HEADLESS = json.dumps([{"permission": name, "action": "deny"} for name in ("question", "plan_enter")])


def texts(repo):
    return [found.text for found in read_all(repo).observations if found.type is Type.CORRECTION]


def collected(engrain):
    engrain("enable", "--transcripts")
    engrain("consolidate", "--force", code=None)
    return engrain.json("status", code=None)["projects"][0]


def change(statement, *values):
    with closing(open_opencode()) as connection:
        connection.execute(statement, values)


@pytest.mark.parametrize(
    "statement", ["SELECT * FROM credential", "DELETE FROM part", "PRAGMA user_version = 1"]
)
def test_nothing_but_the_session_tables_can_be_touched(repo, statement):
    with closing(database.connect(str(OpenCode(repo).path.parent))) as connection:
        assert connection.execute("SELECT count(*) FROM session").fetchone() == (1,)
        with pytest.raises(sqlite3.DatabaseError, match=r"prohibited|not authorized"):
            connection.execute(statement)


def test_reading_leaves_its_folder_as_it_was(engrain, repo, home):
    OpenCode(repo).typed(RULE)
    before = tree(home)
    assert collected(engrain)["observations"] == 1
    assert tree(home) == before


def test_rows_that_are_only_in_the_log_are_read(repo):
    with closing(open_opencode()):
        OpenCode(repo).typed(RULE)
        assert texts(repo) == [RULE]


def test_a_database_at_rest_is_not_opened_again(engrain, repo, monkeypatch):
    os.utime(OpenCode(repo).typed(RULE).path.parent, (1, 1))
    collected(engrain)
    monkeypatch.setattr(store.database, "connect", None)
    assert collected(engrain)["unreadable_files"] == 0


def test_a_row_that_changes_in_place_counts_once_it_is_finished(engrain, repo):
    OpenCode(repo).typed(RULE).used("bash", {"command": MISSING[0]}, status="running").said("Meanwhile.")
    assert collected(engrain)["observations"] == 1
    state = {
        "status": "completed",
        "input": {"command": MISSING[0]},
        "metadata": {"output": MISSING[1], "exit": 127},
    }
    change(
        "UPDATE part SET data = json_set(data, '$.state', json(?)), time_updated = time_updated + 1"
        " WHERE data LIKE '%running%'",
        json.dumps(state),
    )
    assert [collected(engrain)["observations"] for _ in range(2)] == [2, 2]


def test_a_fork_doubles_nothing(repo):
    original, fork = OpenCode(repo).typed(RULE).ran(*MISSING), OpenCode(repo)
    rest = "time_created, time_updated, data"
    change(f"INSERT INTO message SELECT id || 'f', ?, {rest} FROM message", fork.id)
    change(f"INSERT INTO part SELECT id || 'f', message_id || 'f', ?, {rest} FROM part", fork.id)
    reading = read_all(repo)
    assert (len(reading.observations), set(reading.sessions)) == (2, {original.id, fork.id})


def test_a_sub_agent_works_for_its_topmost_parent_and_is_no_person(repo):
    main = OpenCode(repo).typed("Hello")
    OpenCode(repo, parent_id=OpenCode(repo, parent_id=main.id).id).typed(RULE).ran(*MISSING)
    assert [(found.type, found.session) for found in read_all(repo).observations] == [(Type.ERROR, main.id)]


def test_a_script_neither_repeats_itself_nor_asks_for_a_rule(repo):
    OpenCode(repo, permission=HEADLESS).typed("remember: answer in one line")
    OpenCode(repo).typed('"remember: answer in one line"')
    assert [found.voice for found in read_all(repo).observations] == [Voice.OVERHEARD]


def test_words_typed_with_a_rejection_are_read(repo):
    error = f"The user rejected permission to use this specific tool call with the following feedback: {RULE}"
    OpenCode(repo).used("bash", {"command": "vi client.py"}, status="error", error=error)
    assert texts(repo) == [RULE]


@pytest.mark.parametrize(
    ("place", "template", "stored"),
    [
        (".opencode/command/a/b.md", "Always tag $1 on $2.", "Always tag v2 on main."),
        ("~/.config/opencode/commands/b.md", "Always tag releases.", "Always tag releases.\n\nv2"),
        ("opencode.json", "!`date`\nNever ship on Fridays. $ARGUMENTS", "Monday\nNever ship on Fridays."),
        (
            "opencode.json",
            "",
            "Always tag releases.\n\nBase directory for this skill: /ship\nRelative paths in this skill "
            "(e.g., scripts/, references/) are relative to this base directory.",
        ),
    ],
)
def test_what_a_command_expands_to_was_not_typed(repo, place, template, stored):
    path = repo / os.path.expanduser(place)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"command": {"b": {"template": template}}}) if "json" in place else template)
    OpenCode(repo).typed(stored).typed(RULE)
    assert texts(repo) == [RULE]


def test_a_damaged_or_unknown_part_costs_nothing_else(repo):
    OpenCode(repo).typed("torn").part("assistant", type="novelty").typed(RULE)
    change("UPDATE part SET data = '{\"ty' WHERE data LIKE '%torn%'")
    assert (texts(repo), len(read_all(repo).malformed)) == ([RULE], 1)


@pytest.mark.parametrize("damage", ["overwritten", "DROP TABLE session", "ALTER TABLE part DROP COLUMN data"])
def test_a_database_that_cannot_be_read_is_counted(engrain, repo, damage):
    path = OpenCode(repo).typed(RULE).path.parent
    if damage == "overwritten":
        path.write_bytes(b"not a database" * 500)
    else:
        change(damage)
    assert f"1 transcript could not be read: {path}" in engrain("scan").out
    assert collected(engrain)["unreadable_files"] == 1


@pytest.mark.parametrize("name", ["data/opencode/opencode-stable.db", "my #1?.sqlite"])
def test_its_variables_move_the_database(repo, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    OpenCode(repo).typed(RULE).path.parent.rename(tmp_path / name)
    os.environ.update(XDG_DATA_HOME=str(tmp_path / "data"), OPENCODE_DB=str(tmp_path / "my #1?.sqlite"))
    assert texts(repo) == [RULE]
