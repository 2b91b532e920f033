"""Gates from their draft to their effect."""

import json
import os
import subprocess

import pytest

from support.assist import answering_each, answering_lessons, items, scripted_model
from support.cli import tree
from support.hook import Session
from support.terminal import Terminal
from support.transcripts import Claude

MISSING = "bash: python: command not found"
STATED = "Use `python3` instead of `python`, which fails with `command not found`."


def fail(repo, times=4, command="python job.py", error=MISSING, fix="python3 job.py", at="2026-03-15"):
    for _ in range(times):
        Claude(repo).at(f"{at}T10:00:00Z").typed("run it").ran(command, error, 127).ran(fix)


def candidate(engrain):
    engrain("enable", "--transcripts")
    engrain("consolidate", "--force")
    (found,) = engrain.json("candidates", "--all")
    return found


def pre_tool_hooks(home):
    return json.loads((home / ".claude/settings.json").read_text())["hooks"].get("PreToolUse", [])


def commit(repo, text, day):
    (repo / "CLAUDE.md").write_text(text)
    dated = os.environ | dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{day}T00:00:00Z")
    subprocess.run("git add CLAUDE.md && git commit -qm notes", shell=True, env=dated, check=True)


@pytest.mark.parametrize(
    ("command", "error", "fix", "on"),
    [
        ("cd api && A=1 python job.py", MISSING, "cd api && A=1 python3 job.py", "python"),
        ("hg log -l 3 --short", "hg: unknown option --short", "hg log -l 3", "hg log --short"),
        ("rye exec x", "error: unrecognized subcommand 'exec'", "rye run x", "rye exec"),
    ],
)
def test_the_gate_is_the_part_of_the_command_that_fails(engrain, repo, command, error, fix, on):
    fail(repo, 4, command, error, fix)
    replay = {"commands": 8, "stopped": 4, "stopped_failed": 4, "sessions": 4, "others": []}
    assert candidate(engrain)["gate"] == {"on": on, "unless_ran": None, "replay": replay}


def test_a_gate_is_offered_only_while_four_in_five_of_its_stops_had_failed(engrain, repo):
    fail(repo)
    session = Claude(repo).ran("python job.py --token=ghp_" + "a1B2" * 9)
    session.used(
        "Bash", {"command": "python job.py"}, "<tool_use_error>Cancelled</tool_use_error>", failed=True
    )
    replay = candidate(engrain)["gate"]["replay"]
    assert (replay["stopped"], replay["stopped_failed"]) == (5, 4)
    assert replay["others"] == ["python job.py --token=[REDACTED]"]
    session.ran("python job.py", "AssertionError\n1 failed", 1)
    found = candidate(engrain)
    assert found["gate"] is None
    assert "no gate" in engrain("approve", found["id"], "--gate", "--yes", code=1).err


def test_a_gate_that_stops_too_much_is_narrowed(engrain, repo):
    fail(repo, 4, "rye exec lint a", "error: unrecognized subcommand 'exec'", "rye run lint a")
    Claude(repo).ran("rye help exec").ran("rye show exec")
    assert candidate(engrain)["gate"]["on"] == "rye exec lint"


def test_a_resumed_sessions_copy_is_replayed_once(engrain, repo):
    fail(repo)
    original = Claude(repo).ran("python job.py", MISSING, 127)
    Claude(repo).path.write_text(original.path.read_text())
    assert candidate(engrain)["gate"]["replay"]["stopped"] == 5


def test_the_first_gate_connects_the_hook_and_the_last_takes_it_away(engrain, repo, home):
    fail(repo)
    (home / ".codex").mkdir()
    engrain("agents", "connect", "claude", "--yes")
    found, before = candidate(engrain), tree(home / ".claude")
    assert "settings.json" in engrain("approve", found["id"], "--gate", code=None).err
    assert tree(home / ".claude") == before

    rule = engrain.json("approve", found["id"], "--gate", "--recall-only", "--yes")
    assert (rule["gate"]["on"], rule["path"], rule["always"]) == ("python", None, False)
    assert [group["matcher"] for group in pre_tool_hooks(home)] == ["Bash"]
    assert not (home / ".codex/hooks.json").exists()
    assert Session(repo).about_to_run("python x")

    for ending in (("rules", "gate", rule["id"], "--off"), ("rules", "retire", rule["id"])):
        engrain(*ending, "--yes")
        assert (Session(repo).about_to_run("python x"), tree(home / ".claude")) == (None, before)
        engrain("undo", "--yes")
        assert Session(repo).about_to_run("python x")
        assert pre_tool_hooks(home)
    engrain("agents", "disconnect", "claude", "--yes")
    engrain("agents", "connect", "claude", "--yes")
    assert pre_tool_hooks(home)
    engrain("undo", "--yes")
    assert (Session(repo).about_to_run("python x"), pre_tool_hooks(home)) == (None, [])


def test_plain_approval_sets_no_gate(engrain, repo):
    fail(repo)
    assert engrain.json("approve", candidate(engrain)["id"], "--yes")["gate"] is None
    assert Session(repo).about_to_run("python x") is None


def test_an_export_brings_the_gate_of_a_rule_that_came_by_git(engrain, repo):
    engrain("enable")
    rule = engrain.json("remember", "Never force-push.", "--target", "agents", "--yes")["id"]
    engrain("rules", "gate", rule, "--on", "git push --force", "--yes")
    exported, files = engrain("export").out, tree(repo)
    engrain("undo", "--yes")
    engrain("import", "-", "--yes", stdin=exported)
    assert Session(repo).about_to_run("git push --force")
    assert tree(repo) == files


def test_a_gate_outlasts_rewording_and_goes_with_an_export(engrain, repo):
    for ran in (("make check", "git commit"), ("git commit",)):
        session = Claude(repo)
        for command in ran:
            session.ran(command)
    session.ran("make check").edited().ran("git commit")
    engrain("enable", "--transcripts")
    rule = engrain.json("remember", "Check first.", "--yes")
    shown = engrain("rules", "gate", rule["id"], "--on", "git  commit", "--unless-ran", "make check", "--yes")
    assert "would have stopped 2 of 5 commands" in shown.out
    engrain("remember", "Check first.", "--yes", code=None)
    engrain("rules", "edit", rule["id"], "--text", "Check before a commit.", "--yes")
    exported = engrain("export").out
    engrain("rules", "retire", rule["id"], "--yes")
    engrain("import", "-", "--yes", stdin=exported)
    assert engrain.json("rules")[0]["gate"] == {
        "on": "git commit",
        "unless_ran": "make check",
        "replay": None,
    }


@pytest.mark.parametrize(
    ("options", "code", "said"),
    [
        (("--on", "^npm (i|ci)"), 1, "not a regular expression"),
        (("--on", " "), 1, "begin with a program"),
        (("--on", "make", "--unless-ran", "make"), 1, "never stop"),
        (("--off",), 1, "has no gate"),
        (("--on", "npm", "--off"), 2, "either"),
        (("--unless-ran", "make"), 2, "either"),
    ],
)
def test_a_bad_gate_is_refused(engrain, options, code, said):
    rule = engrain.json("remember", STATED, "--yes")
    assert said in engrain("rules", "gate", rule["id"], *options, "--yes", code=code).err
    assert engrain.json("rules")[0]["gate"] is None


def test_stops_are_counted_and_three_overrides_running_bring_the_gate_back(engrain, repo):
    engrain("enable")
    rule = engrain.json("remember", STATED, "--yes")
    engrain("rules", "gate", rule["id"], "--on", "python", "--yes")

    def waiting_after(*sendings):
        for times in sendings:
            session = Session(repo)
            for _ in range(times):
                session.about_to_run("python x")
        engrain("consolidate", "--force")
        return engrain.json("candidates")

    assert waiting_after(2, 2, 1, 2, 2) == []
    assert "5 stops, 1 heeded" in engrain("rules").out
    (report,) = engrain.json("report")["projects"]
    assert (report["stopped"], [week["stopped"] for week in report["weeks"]]) == (1, [1])
    (returned,) = waiting_after(2)
    assert (returned["rule_id"], returned["evidence"]) == (rule["id"], [])
    assert "overrode it three times" in engrain("review").out

    engrain("approve", returned["id"], "--gate", "--yes")
    assert waiting_after(2, 2) == []
    assert waiting_after(2) != []
    assert "removes the rule's gate on `python`" in engrain("approve", returned["id"], "--yes").err
    assert [(r["id"], r["gate"]) for r in engrain.json("rules")] == [(rule["id"], None)]


def test_a_written_rule_that_is_broken_three_times_since_comes_to_review(engrain, repo):
    commit(repo, f"# Notes\n\n- {STATED}\n", "2026-03-10")
    commit(repo, f"# Notes\n\n- Keep prices in cents.\n- {STATED}\n", "2026-03-20")
    fail(repo, 3, at="2026-03-01")
    fail(repo, 2)
    found = candidate(engrain)
    assert (found["state"], found["broken"]) == ("documented", 2)

    fail(repo, 1)
    found = candidate(engrain)
    assert (found["state"], found["broken"], found["gate"]["on"]) == ("ready", 3, "python")
    assert "CLAUDE.md:4 says so, and was broken 3 times since" in engrain("review").out
    assert engrain.json("approve", found["id"], "--gate", "--yes")["path"] is None


def test_a_line_that_git_has_not_seen_is_as_new_as_its_file(engrain, repo):
    fail(repo)
    commit(repo, "# Notes\n", "2026-03-01")
    (repo / "CLAUDE.md").write_text(f"# Notes\n\n- {STATED}\n")
    found = candidate(engrain)
    assert (found["state"], found["broken"]) == ("documented", 0)


@pytest.mark.parametrize(
    ("instruction", "causes"),
    [
        ("Always start scripts with `python`.", True),
        ("```sh\npython manage.py test\n```", True),
        ("Never run `python setup.py`.", False),
        ("```sh\n# Do not do this\npython setup.py\n```", False),
        ("The `python` folder has the bindings.", False),
    ],
)
def test_an_instruction_that_causes_the_failure_is_named(engrain, repo, instruction, causes):
    commit(repo, f"# Notes\n\n{instruction}\n\nKeep prices in cents.\n", "2026-03-01")
    fail(repo)
    cited = [citation["line"] for citation in candidate(engrain)["citations"] if citation["causes"]]
    assert cited == [3] * causes
    assert ("CLAUDE.md:3 tells the agent to do this" in engrain("review").out) == causes


@pytest.mark.parametrize(("on", "offered"), [("git commit", True), ("git (commit|push)", False), ("", False)])
def test_a_model_drafts_the_gate_of_a_preference_and_the_replay_counts(engrain, repo, on, offered):
    for number in range(3):
        Claude(repo).ran("git commit -m x").typed(f"did you lint part {number}?").ran("make lint").ran(
            "git commit"
        )
    lessons = answering_lessons({"did you lint": "Lint before committing."})
    gates = answering_each(lambda item: {"on": on, "unless_ran": "make lint"})
    with scripted_model() as model:
        model.answer = lambda request: (gates if items(request) else lessons)(request)
        engrain("enable", "--deep")
        gate = candidate(engrain)["gate"]
        asked = len(model.requests)
        assert (candidate(engrain)["gate"], len(model.requests)) == (gate, asked)
    assert bool(gate) == offered
    assert not offered or "would have stopped 3 of 9 commands, in 3 sessions" in engrain("review").out


def test_review_replays_only_when_asked_and_approves_with_the_gate_on_its_own_key(engrain, repo, home):
    fail(repo)
    Claude(repo).ran("python -V")
    engrain("enable", "--transcripts")
    engrain("agents", "connect", "--yes")
    terminal = Terminal("review", rows=24).see("Press p").press("p").see("4 of them failed this way")
    assert "$ python -V" in terminal.see("with gate").text
    assert terminal.press("w").press("y", after="Go ahead?").finish() == 0
    assert engrain.json("rules")[0]["gate"]["on"] == "python"
    assert pre_tool_hooks(home)
