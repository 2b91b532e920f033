"""The real Claude Code, Codex and Gemini clients, against a scripted model. Needs root and Node."""

import os
import re
import sys
from pathlib import Path

import pytest

from engrain.worker.agents import entries
from support.assist import answering, configure
from support.cli import failures
from support.clients import Client, install_clients, loopback_only
from support.model_server import Call, ModelServer, Script, Shell

FAILING = "sh scripts/test.sh"
FIXED = "SHOP_ENV=test sh scripts/test.sh"
RULE = "Set `SHOP_ENV=test` before running `scripts/test.sh`."
SCRIPT = '[ -n "$SHOP_ENV" ] || { echo "Error: environment variable SHOP_ENV is not set" >&2; exit 1; }\n'
RULE_FILES = {"claude": ".claude/rules/engrain.md", "codex": "AGENTS.md", "gemini": "GEMINI.md"}


def only(name):
    return pytest.mark.parametrize("client", [name], indirect=True)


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

    target = "agents" if client.name == "codex" else client.name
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


def test_the_agent_can_search_and_propose_but_not_approve(engrain, client):
    connect(engrain, client)
    engrain("remember", RULE, "--yes")
    (rule,) = engrain.json("rules")
    proposal = "Keep price calculations in whole cents."

    def call(tool, **arguments):
        if client.name == "codex":
            return Call(tool, arguments, namespace="mcp__engrain")
        return Call(f"mcp__engrain__{tool}" if client.name == "claude" else f"mcp_engrain_{tool}", arguments)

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


def test_model_assist_runs_the_agent_with_nothing_else_and_leaves_no_observation(engrain, client, tmp_path):
    worded = "Start jobs with `python3`, because `python` is not installed."
    private = tmp_path / "private.txt"
    private.write_text("kept to itself")
    connect(engrain, client)
    engrain("remember", "Always start jobs from the shop folder.", "--global", "--yes")
    configure(provider=client.name, model="gemini-2.5-flash" if client.name == "gemini" else "")
    client.model.answer = answering(word={"rule": worded})
    (candidate,) = engrain.consolidated(failures(text=f"See @{private} for more"))
    assert candidate["rule"] == worded
    assert client.model.requests
    for request in client.model.requests:
        assert "<engrain-assist>" in request.text
        assert "kept to itself" not in request.text
        assert "-memory>" not in request.text
        assert "past-corrections" not in request.text
        assert "mcp" not in str([tool.get("name") for tool in request.tools]).replace("mcp_resource", "")
        assert client.name == "codex" or request.tools == []
    engrain("enable", "--transcripts", "--project", Path(os.environ["ENGRAIN_HOME"], "assist"))
    engrain("consolidate", "--force", "--project", Path(os.environ["ENGRAIN_HOME"], "assist"))
    os.chdir(Path.home())
    assert len(engrain.json("search", "--in", "observations")) == 3


@only("codex")
def test_codex_can_neither_run_nor_write_anything_for_model_assist(engrain, client, tmp_path):
    written = tmp_path / "written"
    patch = f"*** Begin Patch\n*** Add File: {written}\n+text\n*** End Patch"
    client.model.steps[:] = [
        Shell(f"touch {written}"),
        Script(f"await tools.apply_patch({patch!r})"),
        "Done.",
    ]
    configure(provider="codex", model="gpt-6.1-sol")
    engrain.consolidated(failures())
    assert client.model.steps == []
    assert "read-only" in str(client.model.requests[-1].body["input"][-1])
    assert not written.exists()


def test_the_documented_settings_keep_an_agent_from_deciding(engrain, client, home):
    guide = (Path(__file__).parents[2] / "docs/agents.md").read_text()
    path, content = re.search(rf"`~/(\.{client.name}/\S+)`:\n\n```\w*\n(.*?)```", guide, re.S).groups()
    (home / path).parent.mkdir(exist_ok=True)
    (home / path).write_text(content)
    (candidate,) = engrain.consolidated(failures())
    approving = [Shell(f"engrain approve {candidate['id']} {option}") for option in ("--yes", "-y")]
    turns = client.session("Carry on.", Shell("engrain candidates"), *approving)
    assert candidate["id"] in turns[1].text
    assert engrain.json("rules") == []
