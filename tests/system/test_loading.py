"""Our account of what each agent loads, against what the real clients send. Needs root and Node."""

import os
import re
from collections import Counter

import pytest

from engrain.core.git import git
from engrain.worker.agents import module_of
from engrain.worker.agents.account import Layout
from support.clients import Client, install_clients, loopback_only
from support.layouts import lay_out
from support.model_server import ModelServer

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


@pytest.fixture
def client(request, repo, tmp_path):
    with loopback_only(), ModelServer() as model:
        yield Client(request.param, model, install_clients(), tmp_path / "client")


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


@cases(LAYOUTS)
def test_the_account_names_each_file_as_often_as_the_model_is_sent_it(client, title, repo):
    folder, files = LAYOUTS[client.name][title]
    lay_out(repo, marked(files))
    check_account(client, repo, repo / folder)


@pytest.mark.parametrize("client", ["claude"], indirect=True)
def test_the_account_of_a_worktree_inside_the_checkout(client, repo):
    git(repo, "commit", "-q", "--allow-empty", "-m", "Start")
    git(repo, "worktree", "add", "-q", ".claude/worktrees/a")
    lay_out(repo, marked(empty("CLAUDE.md", ".claude/rules/r.md", ".claude/worktrees/a/CLAUDE.md")))
    check_account(client, repo / ".claude/worktrees/a", repo / ".claude/worktrees/a")
