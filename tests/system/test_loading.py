"""Our account of what each agent loads, against what the real clients send. Needs root and Node."""

import os
import re
from collections import Counter

import pytest

from engrain.core.git import git
from engrain.worker.agents import module_of
from engrain.worker.agents.account import Layout
from support.cli import failures
from support.clients import Client, install_clients, loopback_only
from support.layouts import lay_out
from support.model_server import Call, ModelServer, Shell

IMPORTED = ["plain", "dot", "paren", "code", "fence", "comment", "quote", "part", "bold", "comma", "indent"]
IMPORTS = (
    "See @plain.md now\n\nand @dot.md.\n\n(@paren.md) `@code.md`\n\n```\n@fence.md\n```\n\n"
    "<!-- @comment.md -->\n\n> @quote.md\n\n@part.md#top **@bold.md** @comma.md, @docs/deep.md"
    " @my\\ space.md @../outside.md @./plain.md @hop1.md\n\n    @indent.md\n"
)


def importing(name):
    others = dict.fromkeys(
        [*(f"{one}.md" for one in IMPORTED), "docs/next.md", "my space.md", "../outside.md"], ""
    )
    hops = {f"hop{number}.md": f"@hop{number + 1}.md" for number in range(1, 8)}
    return {name: IMPORTS, "docs/deep.md": "@next.md"} | others | hops


def empty(*names):
    return dict.fromkeys(names, "")


# By client: the folder in which it starts, and the files.
LAYOUTS = {
    "claude": {
        "imports": ("", importing("CLAUDE.md")),
        "no CLAUDE.md": (
            "",
            {"AGENTS.md": "@a.md", ".claude/rules/r.md": "@../../b.md", "~/.claude/CLAUDE.md": "@mine.md"}
            | empty("a.md", "b.md", ".claude/AGENTS.md", "AGENTS.override.md", "../AGENTS.md")
            | empty("~/.claude/mine.md", "~/.claude/rules/x/y.md", "../.claude/rules/up.md"),
        ),
        "subfolder": (
            "pkg",
            {"CLAUDE.md": "@AGENTS.md"}
            | empty("AGENTS.md", "pkg/AGENTS.md", "pkg/.claude/rules/p.md", ".claude/rules/r.md")
            | empty("pkg/sub/CLAUDE.md", "../CLAUDE.md", "CLAUDE.local.md"),
        ),
        "links and scopes": (
            "",
            {
                "AGENTS.md": "",
                "CLAUDE.md": "->AGENTS.md",
                ".claude/rules/link.md": "->../../AGENTS.md",
                ".claude/rules/all.md": "---\npaths:\n  - '**'\n---\n",
                ".claude/rules/py.md": "---\npaths:\n  - '**/*.py'\n---\n",
                ".claude/rules/cursor.md": "---\nglobs: '*.py'\n---\n",
            },
        ),
        "hidden from above": ("", empty("AGENTS.md", "../.claude/CLAUDE.md")),
        "excluded": (
            "",
            empty("AGENTS.md", "CLAUDE.md")
            | {".claude/settings.json": '{"claudeMdExcludes": ["**/CLAUDE.md"]}'},
        ),
    },
    "codex": {
        "root": (
            "",
            {"AGENTS.md": "@a.md"}
            | empty(
                "a.md", "~/.codex/AGENTS.md", "~/.codex/AGENTS.override.md", "../AGENTS.md", "pkg/AGENTS.md"
            ),
        ),
        "subfolder": ("pkg", empty("AGENTS.md", "pkg/AGENTS.md", "pkg/AGENTS.override.md")),
        "one limit for all": (
            "pkg",
            {"AGENTS.md": "x " * 16300, "pkg/AGENTS.md": "y " * 200, "~/.codex/AGENTS.md": "z " * 1000},
        ),
        "fallback": (
            "",
            {"CLAUDE.md": "", "~/.codex/config.toml": 'project_doc_fallback_filenames = ["CLAUDE.md"]\n'},
        ),
    },
    "gemini": {
        "imports": ("", importing("GEMINI.md")),
        "subfolder": (
            "pkg",
            {"~/.gemini/GEMINI.md": "@mine.md"}
            | empty(
                "GEMINI.md",
                "pkg/GEMINI.md",
                "pkg/sub/GEMINI.md",
                "../GEMINI.md",
                "~/.gemini/mine.md",
                "AGENTS.md",
            ),
        ),
        "named and imported": (
            "",
            {"GEMINI.md": "@AGENTS.md", ".gemini/settings.json": '{"context": {"fileName": ["AGENTS.md"]}}'}
            | empty("AGENTS.md", "~/.gemini/AGENTS.md"),
        ),
    },
}
OTHER_LAYOUTS = {
    "copilot": {
        "all together": (
            "pkg",
            empty(
                "AGENTS.md", "CLAUDE.md", "GEMINI.md", "pkg/AGENTS.md", ".claude/rules/r.md", "../AGENTS.md"
            )
            | empty(".github/copilot-instructions.md", "~/.copilot/copilot-instructions.md"),
        ),
    },
    "opencode": {
        "first name wins": (
            "pkg",
            empty("AGENTS.md", "pkg/AGENTS.md", "pkg/CLAUDE.md", "../AGENTS.md", ".claude/rules/r.md")
            | empty("~/.config/opencode/AGENTS.md", "~/.claude/CLAUDE.md"),
        ),
        "fallbacks and settings": (
            "",
            {"opencode.json": '{"instructions": ["CLAUDE.md", "docs/*.md", ".claude/rules/**/*.md"]}'}
            | empty("CLAUDE.md", "CONTEXT.md", "~/.claude/CLAUDE.md", "docs/a.md", "docs/deep/b.md")
            | empty(".claude/rules/r.md", ".claude/rules/deep/s.md"),
        ),
    },
}


@pytest.fixture
def client(request, repo, tmp_path):
    node = install_clients()
    with loopback_only(), ModelServer() as model:
        yield Client(request.param, model, node, tmp_path / "client")


def cases(by_client):
    pairs = [(name, title) for name in by_client for title in by_client[name]]
    return pytest.mark.parametrize(("client", "title"), pairs, indirect=["client"])


def marked(files):
    """Each Markdown file ends with its own name."""
    return {
        name: f"{text}\n\nMARK[{name}]\n" if name.endswith(".md") and not text.startswith("->") else text
        for name, text in files.items()
    }


def marks(text):
    return Counter(re.findall(r"MARK\[(.*?)\]", text))


def check_account(client, root, folder):
    layout = Layout(root, folder)
    loads = [load for load in module_of(client.name, "rules").FILES.loads(layout) if not load.on_demand]
    expected = marks("".join(layout.content(load.path)[: load.limit].decode() for load in loads))
    os.chdir(folder)
    (turn,) = client.session("Carry on.")
    assert expected
    assert marks(turn.text) == expected


@cases(LAYOUTS | OTHER_LAYOUTS)
def test_the_account_names_each_file_as_often_as_the_model_is_sent_it(client, title, repo):
    folder, files = (LAYOUTS | OTHER_LAYOUTS)[client.name][title]
    lay_out(repo, marked(files))
    check_account(client, repo, repo / folder)


@pytest.mark.parametrize("client", ["claude"], indirect=True)
def test_the_account_of_a_worktree_inside_the_checkout(client, repo):
    git(repo, "commit", "-q", "--allow-empty", "-m", "Start")
    git(repo, "worktree", "add", "-q", ".claude/worktrees/a")
    lay_out(repo, marked(empty("CLAUDE.md", ".claude/rules/r.md", ".claude/worktrees/a/CLAUDE.md")))
    check_account(client, repo / ".claude/worktrees/a", repo / ".claude/worktrees/a")


RULE = "Use `python3` instead of `python`"
# Each is a project that all three clients are used in.
PROJECTS = {
    "nothing yet": {},
    "AGENTS.md alone": empty("AGENTS.md"),
    "a file each": dict.fromkeys(("AGENTS.md", "CLAUDE.md", "GEMINI.md"), "Be brief.\n"),
    "blank files": dict.fromkeys(("AGENTS.md", "CLAUDE.md", "GEMINI.md"), "\n"),
    "imports": {"AGENTS.md": "", "CLAUDE.md": "@AGENTS.md\n", "GEMINI.md": "@./AGENTS.md\n"},
    "a link": {"AGENTS.md": "", "CLAUDE.md": "See @AGENTS.md\n", "GEMINI.md": "->AGENTS.md"},
    "a team": {"AGENTS.md": "", "CLAUDE.md": "Hi\n", ".git/config": '[remote "origin"]\nurl = elsewhere\n'},
}


@cases(dict.fromkeys(LAYOUTS, PROJECTS))
def test_an_approved_rule_is_in_the_models_request_exactly_once(engrain, client, title, repo):
    lay_out(repo, PROJECTS[title])
    for name in LAYOUTS:
        (repo / f".{name}").mkdir()
    (candidate,) = engrain.consolidated(failures())
    assert engrain.json("approve", candidate["id"], "--yes")["warnings"] == []
    connect(engrain, client)
    assert engrain.json("recall", "run the python scripts")
    (turn,) = client.session("run the python scripts")
    assert turn.text.count(RULE) == 1


def connect(engrain, client):
    engrain("agents", "connect", "--yes")
    if client.name == "codex":
        client.trust_hooks()


DELEGATIONS = {
    "claude": [
        Call("Agent", {"description": "Tidy", "prompt": "SUBTASK", "subagent_type": "general-purpose"})
    ],
    "codex": [Call("spawn_agent", {"message": "SUBTASK"}, "multi_agent_v1"), Shell("sleep 5")],
}


@pytest.mark.parametrize("client", DELEGATIONS, indirect=True)
def test_a_sub_agent_gets_the_standing_personal_rules(engrain, client):
    engrain("enable")
    engrain("remember", RULE, "--always", "--yes")
    connect(engrain, client)
    turns = client.session("Delegate it.", *DELEGATIONS[client.name])
    helpers = [turn.text for turn in turns if "SUBTASK" in turn.text and "Delegate it." not in turn.text]
    assert {text.count(RULE) for text in helpers} == {1}
