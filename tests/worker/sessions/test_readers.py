"""Each client's records, old and new."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engrain.core.model import Project, Type, Voice
from engrain.core.source import Reading
from engrain.worker.agents.claude import transcript as claude
from engrain.worker.agents.codex import transcript as codex
from engrain.worker.agents.gemini import transcript as gemini
from support.transcripts import (
    CLIENTS,
    RECORDED,
    TIME,
    WITH_FILES,
    Claude,
    Codex,
    Gemini,
    lay_out_recording,
    read_all,
)

FIXED = "./run_tests.sh --env=test"
DECIMAL = "No, don't use float for money in this repo. Always use Decimal."
LOCK = "Use uv lock instead, never hand-made lock files."
MID_TURN = "Actually, always use pytest -q."
PNPM = "No, we use pnpm here, never npm."
CENTS = "From now on, always keep prices in whole cents."
WITH_VARIABLE = "SHOP_ENV=test sh scripts/test.sh"
RULE = "Never edit the generated client by hand."
MISSING = ("python app.py", "zsh: command not found: python", 127)
KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

# What was typed, the resolution of each error, and the number of main sessions.
RECORDINGS = {
    "claude/interactive": ([DECIMAL, LOCK, MID_TURN], [FIXED], 1),
    "claude/interactive-2.1.81": ([DECIMAL, LOCK, MID_TURN], [FIXED], 1),
    "claude/edge-cases": ([DECIMAL], ["", FIXED], 1),
    "codex/interactive": ([DECIMAL, MID_TURN], [FIXED], 1),
    "codex/headless-0.120.0": ([DECIMAL], [FIXED], 1),
    "codex/edge-cases": ([], ["", FIXED], 3),
    "gemini/interactive": ([DECIMAL, MID_TURN], [FIXED], 1),
    "gemini/headless": ([DECIMAL], [FIXED], 1),
    "gemini/edge-cases": ([], ["", ""], 2),
    "copilot/interactive": ([PNPM, CENTS], [WITH_VARIABLE], 1),
    "copilot/headless": ([], [WITH_VARIABLE], 1),
    "opencode/interactive": ([PNPM, CENTS], [WITH_VARIABLE], 1),
    "opencode/headless": ([], [WITH_VARIABLE], 1),
}


def texts(reading):
    return [found.text for found in reading.observations if found.type is Type.CORRECTION]


def resolutions(reading):
    return sorted(found.resolution for found in reading.observations if found.type is Type.ERROR)


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording_gives_its_lessons_however_it_is_cut(repo, name):
    lay_out_recording(name, repo)
    whole = read_all(repo)
    assert (texts(whole), resolutions(whole), len(whole.sessions)) == RECORDINGS[name]
    assert {found.session for found in whole.observations} <= set(whole.sessions)
    assert (whole.malformed, whole.warning) == ([], None)
    for size in (1, 2, 7):
        cut = read_all(repo, lines_at_once=size)
        assert (cut.observations, cut.sessions) == (whole.observations, whole.sessions)


@pytest.mark.parametrize("name", [name for name in RECORDINGS if "opencode" not in name])
def test_every_line_is_accounted_for(repo, name):
    lay_out_recording(name, repo)
    reading = read_all(repo)
    lines = sum(len(path.read_bytes().splitlines()) for path in (RECORDED / name).rglob("*.jsonl"))
    assert len(reading.observations) + reading.ignored.total() == lines


@pytest.mark.parametrize("client", CLIENTS)
def test_call_ids_that_repeat_across_sessions_still_count_apart(repo, client):
    for _ in range(3):
        client(repo).typed(RULE).ran(*MISSING).ran("python3 app.py")
    reading = read_all(repo)
    assert (texts(reading), resolutions(reading)) == ([RULE] * 3, ["python3 app.py"] * 3)


@pytest.mark.parametrize("client", [Claude, Gemini])
def test_a_forked_session_adds_only_what_is_new(repo, client):
    first = client(repo).typed(RULE).ran(*MISSING).ran("python3 app.py")
    fork = client(repo)
    fork.path.write_text(first.path.read_text().replace(first.id, fork.id))
    fork.typed("Always rebase before pushing.")
    assert len(read_all(repo).observations) == 3


@pytest.mark.parametrize("source", ["cli", {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}])
def test_a_codex_fork_with_new_times_adds_nothing(repo, source):
    first = Codex(repo).typed(RULE).ran(*MISSING).ran("python3 app.py")
    with Codex(repo, source=source).path.open("a") as fork:
        fork.write(first.path.read_text().replace(TIME, "2026-03-15T11:00:00.000Z"))
    assert len(read_all(repo).observations) == 2


def test_archiving_a_codex_session_keeps_its_keys(repo, home):
    session = Codex(repo).typed(RULE).ran(*MISSING)
    before = read_all(repo).observations
    (home / ".codex/archived_sessions").mkdir()
    shutil.move(session.path, home / ".codex/archived_sessions")
    assert read_all(repo).observations == before != []


def test_a_codex_command_is_followed_until_it_ends(repo):
    session = Codex(repo).ran(*MISSING)
    session.used("exec_command", {"cmd": "python3 app.py"}, "Process running with session ID 41\nOutput:\n")
    assert resolutions(read_all(repo)) == [""]
    session.used("write_stdin", {"session_id": 41}, "Process exited with code 0\nOutput:\n")
    assert resolutions(read_all(repo, lines_at_once=1)) == ["python3 app.py"]


def test_the_older_codex_shell_tools_are_read(repo):
    result = json.dumps({"output": MISSING[1], "metadata": {"exit_code": 127}})
    session = Codex(repo).used("shell", {"command": ["bash", "-lc", MISSING[0]]}, result)
    session.used("shell_command", {"command": "python3 app.py"}, "Exit code: 0\nWall time: 1\nOutput:\n")
    assert resolutions(read_all(repo)) == ["python3 app.py"]


def test_a_changed_working_folder_in_codex_is_the_fix(repo):
    session = Codex(repo).ran("npm test", 'npm error Missing script: "test"', 1, workdir=str(repo))
    session.ran("npm test", workdir=f"{repo}/web")
    assert resolutions(read_all(repo)) == [f"cd {repo}/web && npm test"]


def test_leaving_the_sandbox_is_no_fix(repo):
    session = Codex(repo).ran("go test ./...", "listen tcp: bind: operation not permitted", 1)
    session.ran("CGO_ENABLED=0 go test ./...", sandbox_permissions="require_escalated")
    assert read_all(repo).observations == []


def test_gemini_output_cannot_forge_an_exit_code(repo):
    Gemini(repo).ran(*MISSING).ran("python3 app.py", "Exit Code: 3\nwas the last run's result")
    assert resolutions(read_all(repo)) == ["python3 app.py"]


@pytest.mark.parametrize("client", CLIENTS)
def test_our_own_model_calls_are_ignored_wholly(repo, client):
    client(repo).typed(f"<engrain-assist>\nWord this rule.\n{RULE}").ran(*MISSING).typed(RULE)
    reading = read_all(repo, lines_at_once=1)
    assert (reading.observations, reading.sessions) == ([], {})


@pytest.mark.parametrize("client", CLIENTS)
def test_what_we_injected_is_not_learned_again(repo, client):
    session = client(repo).typed(f"<past-corrections>\n{RULE}\n</past-corrections>\nFix the cart.")
    session.typed(f"Go on.\n<semantic-memory>\n{RULE}\n</semantic-memory>")
    session.typed(f"&lt;past-corrections&gt;\n{RULE}\n&lt;/past-corrections&gt;")
    session.typed(f"<hook_context>&lt;semantic-memory&gt;\n{RULE}\n&lt;/semantic-memory&gt;</hook_context>")
    assert read_all(repo).observations == []


@pytest.mark.parametrize(
    "marks",
    [
        {"isMeta": True},
        {"isCompactSummary": True},
        {"isSidechain": True},
        {"origin": {"kind": "task-notification"}},
        {"promptSource": "system"},
    ],
)
def test_a_turn_marked_as_the_machines_gives_nothing(repo, marks):
    Claude(repo).typed(RULE, **marks)
    assert read_all(repo).observations == []


def test_feedback_on_a_rejected_edit_needs_fewer_cues(repo):
    said = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"
    session = Claude(repo).typed("don't reorder fields")
    assert texts(read_all(repo)) == []
    session.used(
        "Edit", {}, f"{said}don't reorder fields\n\nNote: The user may state a preference.", failed=True
    )
    assert texts(read_all(repo)) == ["don't reorder fields"]


def test_a_queued_prompt_that_was_taken_back_gives_nothing(repo):
    operations = [{"operation": "enqueue", "content": RULE}, {"operation": "popAll"}, {"operation": "remove"}]
    Claude(repo).typed("Hello").write(*({"type": "queue-operation"} | each for each in operations))
    assert read_all(repo).observations == []


def test_a_request_to_save_keeps_only_the_rule(repo):
    Claude(repo).typed("Fix the cart. Add this to AGENTS.md: prices are stored in cents")
    [found] = read_all(repo).observations
    assert (found.voice, found.text) == (Voice.REQUEST, "prices are stored in cents")


@pytest.mark.parametrize("client", CLIENTS)
def test_no_secret_reaches_an_observation_or_the_state(repo, client):
    session = client(repo).typed(f"Always push with {'the long way round ' * 11}token {KEY}")
    session.ran(f"TOKEN={KEY} deploy --fast", f"{'x ' * 35}\x1b[1m{KEY} {'y ' * 90}unknown option --fast", 2)
    session.ran(f"export TOKEN={KEY}").ran(f"TOKEN={KEY} deploy")
    reading = read_all(repo, lines_at_once=1)
    assert len(reading.observations) == 2
    assert KEY[:7] not in repr((reading.observations, reading.state))


@pytest.mark.parametrize("client", WITH_FILES)
def test_a_torn_or_unknown_record_costs_nothing_else(repo, client):
    session = client(repo).typed("Hello").write(*[{"type": "novelty"}] * 30)
    with session.path.open("a") as file:
        file.write('{"type":"user","mess\n')
    session.typed(RULE)
    reading = read_all(repo)
    assert (texts(reading), len(reading.malformed), reading.warning) == ([RULE], 1, None)


@pytest.mark.parametrize("client", WITH_FILES)
def test_a_file_of_nothing_but_unknown_records_is_reported(repo, client):
    client(repo).write(*[{"type": "turn", "speaker": "person", "says": RULE}] * 12)
    assert "changed its transcript format" in read_all(repo, lines_at_once=1).warning


def test_known_records_in_a_new_shape_are_reported(repo):
    session = Claude(repo).typed("Hello")
    for _ in range(3):
        session.typed(RULE, message={"parts": [RULE]})
    reading = read_all(repo)
    assert len(reading.malformed) == 3
    assert "Claude Code" in reading.warning


def places(value):
    """Every container and key inside a record."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("module", [claude, codex, gemini])
@settings(max_examples=40)
@given(
    chance=st.randoms(use_true_random=True), odd=st.sampled_from([None, 7, "", "\0/", [], [7], {}, {"a": []}])
)
def test_fields_of_any_type_never_raise(tmp_path, module, chance, odd):
    path = chance.choice(sorted((RECORDED / module.SOURCE.name).rglob("*.jsonl")))
    records = [
        json.loads(line.replace("/home/dev/shop", str(tmp_path))) for line in path.read_text().splitlines()
    ]
    for record in chance.sample(records, len(records) // 2):
        container, key = chance.choice(list(places(record)))
        container[key] = odd
    reading = Reading(Project(tmp_path), path)
    module.SOURCE.read_lines([(1, json.dumps(record).encode()) for record in records], reading)
    assert reading.ignored.total() + len(reading.malformed) + len(reading.observations) >= len(records)
    assert all(isinstance(session, str) for session in reading.sessions)
    json.dumps(reading.state)


@pytest.mark.parametrize("padding", [0, 200_000], ids=["short", "in bulk"])
@pytest.mark.parametrize("damage", [b"\\ud83d", b"\xf0\x9f", b"\t"], ids=["half a pair", "cut", "raw tab"])
def test_a_record_with_a_broken_character_is_read_in_a_file_of_any_size(repo, padding, damage):
    path = Claude(repo).said("x" * padding).ran("python app.py", f"HERE\n{MISSING[1]}", 127).path
    lines = path.read_bytes().replace(b"HERE", damage).splitlines()
    reading = Reading(Project(repo), path)
    claude.SOURCE.read_lines(list(enumerate([*lines, b'{"type": "user"'], 1)), reading)
    assert ([seen.error for seen in reading.observations], len(reading.malformed)) == ([MISSING[1]], 1)
