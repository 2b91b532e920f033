"""The real agent clients, against a scripted model. Needs root and Node."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from engrain.core.git import git
from engrain.worker.agents import entries
from engrain.worker.model.calls import ModelError, TooLongError
from support.assist import COUNT, Count, model_with, spent
from support.cli import failures
from support.clients import Client, install_clients, loopback_only
from support.daemons import until
from support.model_server import RECEIVED, SENT, Call, Cut, ModelServer, Raw, Script, Shell

FAILING = "sh scripts/test.sh"
FIXED = "SHOP_ENV=test sh scripts/test.sh"
RULE = "Set `SHOP_ENV=test` before running `scripts/test.sh`."
SCRIPT = '[ -n "$SHOP_ENV" ] || { echo "Error: environment variable SHOP_ENV is not set" >&2; exit 1; }\n'
RULE_FILES = {
    "claude": ".claude/rules/engrain.md",
    "codex": "AGENTS.md",
    "gemini": "GEMINI.md",
    "copilot": ".github/copilot-instructions.md",
    "opencode": "AGENTS.md",
}
# The clients that write their transcripts late, and what marks a call's result there.
LATE_RESULTS = {"claude": '"tool_result"', "copilot": '"tool.execution_complete"'}


def only(*names):
    return pytest.mark.parametrize("client", names, indirect=True)


@pytest.fixture(scope="session")
def node():
    return install_clients()


@pytest.fixture(params=RULE_FILES)
def client(request, node, repo, tmp_path):
    (repo / "scripts").mkdir()
    (repo / "scripts/test.sh").write_text(SCRIPT)
    with loopback_only(), ModelServer() as model:
        yield Client(request.param, model, node, tmp_path / "client")


def connect(engrain, client):
    engrain("enable", "--transcripts")
    engrain("agents", "connect", "--yes")
    if client.name == "codex":
        client.trust_hooks()


def test_a_mistake_made_in_three_sessions_becomes_a_rule_that_the_next_one_gets(engrain, client, repo):
    connect(engrain, client)
    for _ in range(3):
        turns = client.session("Run the tests.", Shell(FAILING), Shell(FIXED))
    engrain("consolidate", "--force")
    (candidate,) = engrain.json("candidates")
    rule = candidate["rule"]
    assert (candidate["count"], candidate["sessions"]) == (3, 3)
    assert "SHOP_ENV=test" in rule
    assert all(rule not in turn.text for turn in turns)

    target = "agents" if RULE_FILES[client.name] == "AGENTS.md" else client.name
    engrain("approve", candidate["id"], "--target", target, "--yes")
    assert rule in (repo / RULE_FILES[client.name]).read_text()
    (turn,) = client.session("Run the tests with scripts/test.sh.")
    assert turn.text.count(rule) == 1, "the hook must not repeat what the rule file says"

    engrain("undo", "--yes")
    engrain("approve", candidate["id"], "--target", "personal", "--yes")
    assert not (repo / RULE_FILES[client.name]).exists()
    (turn,) = client.session("Run the tests with scripts/test.sh.")
    assert turn.text.count(rule) == 1

    engrain("undo", "--yes")
    engrain(
        "approve", candidate["id"], "--target", "cursor", "--yes"
    )  # A file that this agent does not load.
    before, after = client.session("Carry on.", Shell(FAILING))
    assert rule not in before.text
    assert rule in after.text, "the known fix arrives with the failure"

    engrain("consolidate", "--force")
    assert {o["type"] for o in engrain.json("search", "--in", "observations")} == {"error"}
    engrain("doctor")


def gate(engrain, client, text, *patterns):
    engrain(
        "rules", "gate", engrain.json("remember", text, "--recall-only", "--yes")["id"], *patterns, "--yes"
    )
    if client.name == "codex":
        client.trust_hooks()


def test_a_gate_stops_a_command_once_and_leaves_no_observation(engrain, client, repo):
    connect(engrain, client)
    gate(engrain, client, "Leave the tallies to the accountant.", "--on", "tee *.log")
    command = "echo ran | tee -a tally.log"
    *_, before, stopped = client.session("Carry on.", Shell(command))
    assert not (repo / "tally.log").exists()
    assert ("accountant" in before.text, "accountant" in stopped.text) == (False, True)

    client.session("Carry on.", Shell(command), Shell(command))
    assert (repo / "tally.log").read_text() == "ran\n"
    (rule,) = engrain.json("rules")
    assert (rule["effect"]["stops"], rule["effect"]["heeded"]) == (2, 1)
    replay = engrain.json("rules", "gate", rule["id"], "--on", "tee", "--yes")["gate"]["replay"]
    assert (replay["commands"], replay["stopped"]) == (1, 1)
    engrain("consolidate", "--force")
    assert engrain.counts()["observations"] == 0
    engrain("doctor")


def test_a_commit_is_held_until_the_check_has_run_since_the_last_edit(engrain, client, repo):
    connect(engrain, client)
    gate(
        engrain,
        client,
        "Check before committing.",
        "--on",
        "git commit",
        "--unless-ran",
        "sh scripts/test.sh",
    )
    new = {"file_path": str(repo / "cart.py"), "content": "TOTAL = 0\n"}
    patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: cart.py\n+TOTAL = 0\n*** End Patch\nEOF"
    edit = {
        "claude": Call("Write", new),
        "codex": Shell(patch),
        "gemini": Call("write_file", new),
        "copilot": Call("create", {"path": new["file_path"], "file_text": new["content"]}),
        "opencode": Call("write", {"filePath": new["file_path"], "content": new["content"]}),
    }[client.name]

    def commit(name):
        return Shell(f"git commit -q --allow-empty -m {name}")

    def has_caught_up():
        files, call = Path.home().glob(f".{client.name}/**/*.jsonl"), client.model.last_call
        marks = (call, LATE_RESULTS[client.name]) if call else ("Carry on.",)
        lines = (line for path in files for line in path.read_text(errors="replace").splitlines())
        return any(all(mark in line for mark in marks) for line in lines)

    if client.name in LATE_RESULTS:  # A real model takes longer to answer than they take to write.
        client.model.before_step = lambda: until(has_caught_up)
    steps = (commit("early"), Shell(FAILING), commit("red"), Shell(FIXED), commit("checked"))
    client.session("Carry on.", *steps, edit, commit("stale"), Shell(FIXED), commit("rechecked"))
    assert (repo / "cart.py").exists()
    assert git(repo, "log", "--format=%s").split() == ["rechecked", "checked"]


def test_gates_leave_the_permission_check_as_it_was(engrain, client, repo):
    connect(engrain, client)
    gate(engrain, client, "Leave the tallies to the accountant.", "--on", "touch tally")
    client.session(
        "Carry on.", Shell("touch other"), Shell("touch tally"), Shell("touch tally"), permitted=False
    )
    assert not any((repo / name).exists() for name in ("other", "tally"))
    assert engrain.json("rules")[0]["effect"]["stops"] == 1


def test_the_agent_can_search_and_propose_but_not_approve(engrain, client):
    connect(engrain, client)
    engrain("remember", RULE, "--yes")
    (rule,) = engrain.json("rules")
    proposal = "Keep price calculations in whole cents."

    def call(tool, **arguments):
        if client.name == "codex":
            return Call(tool, arguments, namespace="mcp__engrain")
        start = {"claude": "mcp__engrain__", "gemini": "mcp_engrain_", "copilot": "engrain-"}
        return Call(start.get(client.name, "engrain_") + tool, arguments)

    *_, before, searched, proposed = client.session(
        "Carry on.", call("search", query="SHOP_ENV"), call("propose", text=proposal)
    )
    assert searched.text.count(RULE) == before.text.count(RULE) + 1
    (candidate,) = engrain.json("candidates")
    assert candidate["rule"] == proposal
    assert candidate["id"] in proposed.text
    assert [r["id"] for r in engrain.json("rules")] == [rule["id"]]


def test_prompts_go_through_after_engrain_is_deleted(engrain, client, tmp_path, monkeypatch):
    links = [tmp_path / "my tools" / name for name in ("engrain", "engrain-hook")]
    links[0].parent.mkdir()
    for link in links:
        link.symlink_to(Path(sys.executable).with_name(link.name))
    monkeypatch.setattr(entries, "installed", lambda name: str(links[0].with_name(name)))
    connect(engrain, client)
    engrain("remember", RULE, "--yes")
    assert RULE in client.session("Run scripts/test.sh with SHOP_ENV.")[0].text
    for link in links:
        link.unlink()
    turns = client.session("Run scripts/test.sh with SHOP_ENV.", Shell(FAILING))
    assert [RULE in turn.text for turn in turns] == [False, False]
    assert "is missing" in engrain("doctor", code=3).out


@only("copilot", "opencode")
def test_commands_run_whatever_has_become_of_the_hook(engrain, client, repo, tmp_path, monkeypatch):
    program = tmp_path / "engrain-hook"
    monkeypatch.setattr(entries, "installed", lambda name: str(program.with_name(name)))
    connect(engrain, client)
    gate(engrain, client, "Leave the tallies to the accountant.", "--on", "touch")
    program.write_text(
        "#!/bin/sh\ncase $(cat) in\n*PostToolUse*) ;; *crash*) exit 2;; *babble*) echo '{\"deci';;\n"
        f"*odd*) echo null;; *hang*) sleep 60;; *vanish*) rm {program};; esac\n"
    )
    program.chmod(0o755)
    names = ("crash", "babble", "odd", "hang", "vanish", "gone")
    client.session("Carry on.", *(Shell(f"touch {name}") for name in names))
    assert [name for name in names if not (repo / name).exists()] == []
    assert not program.exists()


@only("copilot", "opencode")
def test_a_sub_agent_gets_standing_rules_and_gates_and_works_for_its_parent(engrain, client, repo):
    connect(engrain, client)
    engrain("remember", "Keep prices in whole cents.", "--always", "--yes")
    gate(engrain, client, "Leave the tallies to the accountant.", "--on", "touch")
    kind = {"name": "helper", "agent_type": "general-purpose", "mode": "sync"}
    task = {"description": "Help", "prompt": "From now on, always be brief."}
    task |= kind if client.name == "copilot" else {"subagent_type": "general"}
    turns = client.session(
        "Delegate it.", Call("task", task), Shell("touch tally"), Shell(FAILING), Shell(FIXED), "Helped."
    )
    assert {turn.text.count("whole cents") for turn in turns} == {1}
    assert not (repo / "tally").exists()
    engrain("consolidate", "--force")
    assert engrain.json("scan")["sessions"] == 1
    assert [o["type"] for o in engrain.json("search", "--in", "observations")] == ["error"]


@only("copilot", "opencode")
def test_a_scripts_prompt_counts_once_and_one_that_continues_a_session_is_the_persons(engrain, client):
    engrain("enable", "--transcripts")
    for _ in range(2):
        client.session("remember: answer in one line", Shell(FAILING), Shell(FIXED))
    fork = ["--fork"] * (client.name == "opencode")
    client.session("remember: staging is wiped nightly", options=["--continue", *fork])
    engrain("consolidate", "--force")
    assert engrain.counts()["observations"] == 4
    assert [
        "staging" in found["rule"].lower()
        for found in engrain.json("candidates")
        if found["state"] == "ready"
    ] == [True]


@only("codex")
def test_doctor_agrees_with_codex_about_trust(engrain, client, home):
    def trusted():
        by_codex = {hook["trustStatus"] for hook in client.codex_hooks()} == {"trusted"}
        assert engrain.json("doctor", code=None)["healthy"] == by_codex
        return by_codex

    engrain("agents", "connect", "--yes")
    assert not trusted()
    client.trust_hooks()
    assert trusted()
    hooks = home / ".codex/hooks.json"
    hooks.write_text(hooks.read_text().replace('"timeout": 5', '"timeout": 6', 1))
    assert not trusted()


@pytest.mark.parametrize(
    ("client", "path", "content", "cure"),
    [
        ("claude", "CLAUDE.md", "Be brief.\n", "Be brief.\n@AGENTS.md\n"),
        ("claude", "../CLAUDE.md", "Be brief.\n", None),
        ("codex", "AGENTS.override.md", "Be brief.\n", None),
        ("codex", "AGENTS.md", "Be brief.\n\n" * 4000, None),
        ("gemini", "GEMINI.md", "Be brief.\n", "Be brief.\n@./AGENTS.md\n"),
    ],
    ids=lambda value: str(value)[:9],
    indirect=["client"],
)
def test_doctor_agrees_with_the_agent_about_which_rules_load(engrain, client, repo, path, content, cure):
    def arrives():
        by_agent = RULE in client.session("Carry on.")[0].text
        assert engrain.json("doctor", code=None)["healthy"] == by_agent
        return by_agent

    (repo / path).write_text(content)
    engrain("enable")
    engrain("remember", RULE, "--target", "agents", "--override", "--yes")
    assert not arrives()
    if cure:
        (repo / path).write_text(cure)
        assert arrives()


def model_of(client):
    return model_with(provider=client.name, model="gemini-2.5-flash" if client.name == "gemini" else "")


def files_holding(text, folder):
    return [path for path in folder.rglob("*") if path.is_file() and text.encode() in path.read_bytes()]


def test_a_question_reaches_the_model_with_nothing_else_and_leaves_no_trace(engrain, client, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text("kept to itself")
    connect(engrain, client)
    engrain("remember", "Always start jobs from the shop folder.", "--global", "--yes")
    client.model.answer = lambda request: '{"count": 3}'
    model = model_of(client)
    assert model.ask(COUNT, f"Start jobs. Seven herons. See @{private} for more") == Count(count=3)
    assert spent(model) == (1, SENT + RECEIVED)
    (request,) = client.model.requests
    assert "<engrain-assist>" in request.text
    assert "Seven herons" in request.text
    assert not any(text in request.text for text in ("kept to itself", "shop folder", "-memory>"))
    names = [tool.get("function", tool).get("name") for tool in request.tools]
    if client.name == "codex":
        assert request.body["text"]["format"]["schema"] == COUNT.schema()
        assert not re.search("mcp(?!_resource)|view_image|exec_command", str(names))
    else:
        # The placeholder is a name that Claude Code reserves, with nothing behind it.
        offered = set(names) - {"DeferredToolPlaceholder"}
        assert offered == ({"StructuredOutput"} if client.name == "claude" else set())
    assert files_holding("Seven herons", tmp_path) == []


@pytest.mark.parametrize("trouble", ["cut off", "overflow", "prose"])
def test_a_call_that_fails_says_how_and_leaves_no_trace(client, tmp_path, trouble):
    overflows = {
        "claude": {"type": "invalid_request_error", "message": "prompt is too long: 9 tokens > 8 maximum"},
        "codex": {"code": "context_length_exceeded", "message": "Your input exceeds the context window."},
        "gemini": {"code": 400, "message": "The input token count (9) exceeds the maximum allowed (8)"},
    }
    overflow = overflows.get(client.name, overflows["codex"])
    replies = {"cut off": Cut('{"cou'), "overflow": Raw(400, json.dumps({"error": overflow})), "prose": "Hm."}
    client.model.answer = lambda request: replies[trouble]
    with pytest.raises(ModelError, match="schema" if trouble == "prose" else "context_tokens") as caught:
        model_of(client).ask(COUNT, "Seven herons.")
    assert isinstance(caught.value, TooLongError) == (trouble != "prose")
    assert files_holding("Seven herons", tmp_path) == []


@only("claude")
def test_claude_is_left_alone_after_a_limit(client):
    client.model.answer = lambda request: Raw(429, "{}", {"Retry-After": "3600"})
    for _ in range(2):
        with pytest.raises(ModelError, match="try again later"):
            model_of(client).ask(COUNT, "")
    assert len(client.model.requests) == 1


@only("gemini")
def test_gemini_answers_with_a_key_file_and_any_output_setting_and_keeps_other_sessions(client, home):
    client.session("Five storks.")
    (home / ".gemini/.env").write_text(f"GEMINI_API_KEY={os.environ.pop('GEMINI_API_KEY')}\n")
    settings = home / ".gemini/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"output": {"format": "json"}}))
    client.model.answer = lambda request: '{"count": 3}'
    assert model_of(client).ask(COUNT, "").count == 3
    assert files_holding("Five storks", home)


@only("codex")
def test_codex_can_neither_run_nor_write_anything_for_model_assist(client, tmp_path):
    written = tmp_path / "written"
    patch = f"*** Begin Patch\n*** Add File: {written}\n+text\n*** End Patch"
    client.model.steps[:] = [
        Shell(f"touch {written}"),
        Script(f"await tools.apply_patch({patch!r})"),
        '{"count": 3}',
    ]
    assert model_with(provider="codex", model="gpt-6.1-sol").ask(COUNT, "").count == 3
    assert client.model.steps == []
    assert "read-only" in str(client.model.requests[-1].body["input"][-1])
    assert not written.exists()


def test_the_documented_settings_keep_an_agent_from_deciding(engrain, client, home):
    guide = (Path(__file__).parents[2] / "docs/agents.md").read_text()
    options = shlex.split(re.search("`(--deny-tool.*?)`", guide)[1]) if client.name == "copilot" else []
    if not options:
        in_guide = rf"`~/(\.(?:config/)?{client.name}/\S+)`:\n\n```\w*\n(.*?)```"
        path, content = re.search(in_guide, guide, re.S).groups()
        (home / path).parent.mkdir(exist_ok=True)
        (home / path).write_text(content)
    (candidate,) = engrain.consolidated(failures())
    approving = [Shell(f"engrain approve {candidate['id']} {option}") for option in ("--yes", "-y")]
    turns = client.session("Carry on.", Shell("engrain candidates"), *approving, options=options)
    assert (candidate["id"] in turns[1].text) == (not options)
    assert engrain.json("rules") == []
