"""The hook's answer just before a command runs."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from engrain.cli.hook import reply
from engrain.core.gates import STOP_MARK
from engrain.core.model import Gate, Scope
from engrain.core.paths import database_file
from engrain.db import backups
from engrain.worker.agents import last_run
from support.hook import Session, save_rules
from support.transcripts import CLIENTS, Claude, Codex, Gemini, OpenCode

RULE = "Use pnpm, not npm."
AGENTS = ("claude", "codex", "gemini", "copilot", "opencode")


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setattr(last_run, "sleep", (seconds := []).append)
    return seconds


@pytest.mark.parametrize("agent", AGENTS)
def test_a_command_is_stopped_once_in_each_session_and_sub_agent(repo, agent):
    save_rules(repo, RULE, gate=Gate("npm"))
    session = Session(repo, agent)
    assert session.about_to_run("pnpm install") is None
    assert RULE in session.about_to_run("cd web && npm install")
    assert RULE in session.about_to_run("npm test")
    assert session.about_to_run("cd web &&  npm install") is None
    assert session.about_to_run("cd web && npm install") is None
    assert session.about_to_run("npm test", agent_id="helper")
    assert Session(repo, agent).about_to_run("npm test")


def test_two_gates_stop_a_command_together_and_only_once(repo):
    save_rules(repo, RULE, "Pin each version.", gate=Gate("npm"))
    session = Session(repo)
    assert all(text in session.about_to_run(f"npm i {text[0]}") for text in (RULE, "Pin each"))
    assert session.about_to_run("npm i U") is None


def test_a_gate_reaches_as_far_as_its_rule(repo, home):
    save_rules(repo, RULE, gate=Gate("npm"))
    save_rules(repo, "Use uv.", scope=Scope.GLOBAL, gate=Gate("pip"))
    assert [bool(Session(home).about_to_run(command)) for command in ("npm i", "pip list")] == [False, True]


def test_a_project_rule_is_gated_in_its_files_words_and_only_while_the_file_holds_it(engrain, repo):
    engrain("enable")
    rule = engrain.json("remember", RULE, "--target", "agents", "--yes")
    engrain("rules", "gate", rule["id"], "--on", "npm", "--yes")
    file = repo / "AGENTS.md"
    file.write_text(file.read_text().replace("pnpm", "yarn"))
    assert "Use yarn" in Session(repo).about_to_run("npm i")
    file.unlink()
    assert Session(repo).about_to_run("npm i") is None


def test_a_gate_holds_however_it_came_after_the_hook_listed_the_patterns(engrain, repo):
    def stopped():
        return [command for command in ("npm i", "pip3 list", "ls") if Session(repo).about_to_run(command)]

    rule = engrain.json("remember", RULE, "--yes")["id"]
    assert stopped() == []
    engrain("rules", "gate", rule, "--on", "npm", "--yes")
    assert stopped() == ["npm i"]
    backup = backups.copy(Path(database_file()), "npm")
    engrain("rules", "gate", rule, "--on", "pip*", "--yes")
    assert stopped() == ["pip3 list"]
    engrain("undo", "--yes")
    assert stopped() == ["npm i"]
    engrain("rules", "gate", rule, "--on", "ls", "--yes")
    assert stopped() == ["ls"]
    engrain("restore", str(backup), "--yes")
    assert stopped() == ["npm i"]
    Path(f"{database_file()}-gates").write_text("np")
    assert stopped() == ["npm i"]


def test_a_stop_that_cannot_be_recorded_is_not_made(repo):
    save_rules(repo, RULE, gate=Gate("npm"))
    with closing(sqlite3.connect(database_file(), isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert Session(repo).about_to_run("npm i") is None


def test_cursor_gets_valid_json_with_no_verdict(repo):
    save_rules(repo, RULE, gate=Gate("npm"))
    call = {"tool_name": "Shell", "tool_input": {"command": "npm i"}, "cursor_version": "3.1"}
    assert reply("claude", Session(repo).payload("preToolUse", **call)) == "{}"


def is_held(repo, agent, path, command="git commit -m x", **fields):
    return bool(Session(repo, agent).about_to_run(command, transcript_path=str(path), **fields))


@pytest.mark.parametrize("client", CLIENTS)
def test_the_check_must_have_succeeded_since_the_last_edit(repo, client):
    save_rules(repo, "Check first.", gate=Gate("git commit", "make check"))
    transcript = client(repo).typed("make check is the thing to run")
    steps = [
        (lambda: transcript.ran("echo 'make check'", "make check"), True),
        (lambda: transcript.ran("make check", "1 failed", 2), True),
        (lambda: transcript.ran("cd web && make -s check", "ok"), False),
        (lambda: transcript.ran("ls"), False),
        (transcript.edited, True),
        (lambda: transcript.ran("make check 2>&1 | tail", "make: *** [check] Error 1"), True),
        (lambda: transcript.ran("make check | tail -1", "Found 2 errors in 1 file"), True),
        (lambda: transcript.ran("make check | tail -1", "12 passed, 0 failed, 0 errors"), False),
    ]
    for number, (step, held) in enumerate(steps):
        step()
        agent, command = client.__name__.lower(), f"git commit -m {number}"
        assert is_held(repo, agent, transcript.path, command, session_id=transcript.id) == held, number


def test_an_edit_that_failed_changes_nothing(repo):
    save_rules(repo, "Check first.", gate=Gate("git commit", "make check"))
    transcript = Claude(repo).typed("go").ran("make check")
    transcript.used("Edit", {"file_path": "cart.py"}, "String to replace not found", failed=True)
    assert not is_held(repo, "claude", transcript.path)


def test_a_stop_that_was_heeded_is_made_again_after_the_next_edit(engrain, repo):
    save_rules(repo, "Check first.", gate=Gate("git commit", "make check"))
    transcript, held = Claude(repo).typed("go"), []
    for step in (transcript.edited, lambda: transcript.ran("make check"), transcript.edited, lambda: None):
        step()
        held.append(is_held(repo, "claude", transcript.path, session_id=transcript.id))
    assert held == [True, False, True, False]
    (rule,) = engrain.json("rules")
    assert (rule["effect"]["stops"], rule["effect"]["heeded"]) == (2, 1)


@pytest.mark.parametrize(("lines_late", "is_busy"), [(1, False), (2, True)])
def test_a_check_that_has_not_reached_the_transcript_yet_is_waited_for(
    repo, monkeypatch, lines_late, is_busy
):
    save_rules(repo, "Check first.", gate=Gate("git commit", "make check"))
    path = Claude(repo).typed("go").edited().ran("make check").path
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:-lines_late]))
    monkeypatch.setattr(last_run, "time", lambda: path.stat().st_mtime + (0 if is_busy else 60))
    monkeypatch.setattr(last_run, "sleep", lambda _: path.write_text("".join(lines)))
    assert not is_held(repo, "claude", path)


def test_a_transcript_at_rest_is_not_waited_for(repo, waits):
    save_rules(repo, "Check first.", gate=Gate("git commit", "make check"))
    path = Claude(repo).typed("go").ran("make check").edited().path
    os.utime(path, (0, 0))
    assert (is_held(repo, "claude", path), waits) == (True, [])


def test_newer_codex_sessions_hold_their_calls_as_items(repo):
    save_rules(repo, "Check first.", gate=Gate("git commit", "make check"))
    transcript, check = Codex(repo), {"type": "CommandExecution", "command": ["bash", "-lc", "make check"]}
    items = [
        (check | {"exit_code": 2}, True),
        (check | {"exit_code": 0}, False),
        ({"type": "FileChange"}, True),
    ]
    for item, held in items:
        transcript.record("event_msg", type="item_completed", item=item)
        assert is_held(repo, "codex", transcript.path) == held


@pytest.mark.parametrize("client", [Claude, Gemini])
def test_a_sub_agents_check_and_edit_are_the_sessions(repo, client):
    save_rules(repo, "Check first.", gate=Gate("git commit", "make check"))
    parent, helper = client(repo).at("2026-03-15T10:00:00Z").typed("go").edited(), client(repo)
    folder = parent.path.parent / parent.id / ("subagents" if client is Claude else "")
    folder.mkdir(parents=True)
    helper.at("2026-03-15T10:01:00Z").ran("make check")
    helper.path = helper.path.rename(folder / "helper.jsonl")

    def held():
        session = Session(repo, client.__name__.lower())
        session.id = parent.id
        return bool(session.about_to_run("git commit", transcript_path=str(parent.path)))

    assert not held()
    helper.at("2026-03-15T10:02:00Z").edited()
    assert held()


def test_in_opencode_a_sub_agents_check_counts_and_an_unknown_session_is_let_through(repo):
    save_rules(repo, "Check first.", gate=Gate("git commit", "make check"))
    checked, other = OpenCode(repo).edited(), OpenCode(repo).edited()
    OpenCode(repo, parent_id=checked.id).ran("make check")
    held = [is_held(repo, "opencode", "", session_id=id_) for id_ in (checked.id, other.id, "unknown")]
    assert held == [False, True, False]


@pytest.mark.parametrize("damage", ["missing", "empty", "garbage", "folder", "pipe", "misshapen"])
def test_the_command_runs_if_the_transcript_cannot_be_read(repo, tmp_path, damage):
    save_rules(repo, "Check first.", gate=Gate("git commit", "make check"))
    path = tmp_path / "session.jsonl"
    contents = {"empty": "", "garbage": "\0\1 no json\n", "misshapen": '{"tool_use": "make check"}\n'}
    if damage in contents:
        path.write_text(contents[damage])
    elif damage != "missing":
        (os.mkdir if damage == "folder" else os.mkfifo)(path)
    assert not is_held(repo, "claude", path)


@pytest.mark.parametrize("client", CLIENTS)
def test_our_own_stops_are_neither_observed_nor_replayed(engrain, repo, client):
    reason = f"{STOP_MARK}\n- Use `python3`: `python` fails with `bash: python: command not found`."
    for _ in range(3):
        client(repo).typed("go").ran("python job.py", reason, 1)
    engrain("enable", "--transcripts")
    engrain("consolidate", "--force")
    rule = engrain.json("remember", RULE, "--yes")
    gated = engrain.json("rules", "gate", rule["id"], "--on", "python", "--yes")
    assert (engrain.counts()["observations"], gated["gate"]["replay"]["commands"]) == (0, 0)
