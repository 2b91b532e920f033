"""Secrets of every kind, planted in every source, come out nowhere."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from engrain.core import paths
from engrain.worker.registry import all_sources
from support import assist
from support.daemons import World, append, until
from support.hook import Session
from support.model_server import ModelServer
from support.secrets import planted_secrets
from support.transcripts import CLIENTS, Cursor

TIME = "2026-03-15T09:00:00Z"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))


def plant(repo, home, texts):
    orders = [f"Always deploy with {text}" for text in texts]
    every_field = ("text", "command", "error", "resolution", "context", "category", "session", "id", "files")
    append(repo / ".engrain/queue.jsonl", [dict.fromkeys(every_field, text) for text in orders])
    append(repo / ".engrain/queue.jsonl", [{"text": "bad time", "timestamp": text} for text in texts])
    append(
        repo / ".specwright/state/learning-queue.jsonl",
        [
            {"timestamp": TIME, "type": "error", **dict.fromkeys(("command", "pattern", "context"), t)}
            for t in orders
        ],
    )
    findings = [
        {"category": t, "description": t, "proposedRule": t, "disposition": "learning"} for t in orders
    ]
    write(
        repo / ".specwright/learnings/work.json", {"workId": "work", "timestamp": TIME, "findings": findings}
    )
    signals = [
        {"signal_type": "universal-preference", "excerpt": t, "timestamp": TIME, "source": t} for t in orders
    ]
    append(repo / ".claude/.afc-learner-queue.jsonl", signals)
    tasks = [
        {"task": t, "context": t, "learnings": [{"type": "pattern", "summary": t, "detail": t}]}
        for t in orders
    ]
    write(repo / "instructions/improvements/memory.yaml", {"memories": tasks})
    sections = "\n".join(f"### {name}\n{{1}}\n" for name in ("Summary", "Error", "Context", "Suggested Fix"))
    entry = f"## [ERR-20260315-{{0:03}}] deploy\n**Status**: pending\n\n{sections}\n---\n"
    write(repo / ".learnings/ERRORS.md", "".join(entry.format(*pair) for pair in enumerate(orders)))
    prompts = [{"type": "explicit", "message": t, "timestamp": TIME, "project": str(repo)} for t in orders]
    write(home / ".claude/learnings-queue.json", prompts)
    dash = home / ".claude-dash"
    write(dash / "config.json", {"projects": [{"id": "shop", "path": str(repo)}]})
    notes = [{"category": "gotcha", "observation": t, "files": [t], "projectId": "shop"} for t in orders]
    write(dash / "sessions/observations.json", {"observations": notes})
    corrections = [{"timestamp": TIME, "user_message": t, "correct": t, "project_id": "shop"} for t in orders]
    write(dash / "learning/corrections.json", {"corrections": corrections})
    for client in CLIENTS:
        session = client(repo)
        for number, text in enumerate(texts):
            session.typed(f"From now on always deploy with {text}")
            session.ran(f"tool{number} {text}", f"bash: tool{number}: command not found\n{text}", 127)
            session.ran(f"npx tool{number} {text}")
    session = Cursor(repo)
    for text in texts:
        session.typed(f"From now on always deploy with {text}")
    for text in orders[:25]:
        subprocess.run(["git", "commit", "-q", "--allow-empty", "-m", f"fix: {text}"], check=True)


def test_no_secret_is_stored_logged_shown_exported_sent_or_written(engrain, repo, home, tmp_path):
    planted = planted_secrets()
    texts = [text for text, _ in planted.values()]
    assert len(planted) >= 30
    plant(repo, home, texts)
    world = World(tmp_path)
    with ModelServer() as model:
        model.answer = assist.answering_lessons({})
        assist.configure(provider="openai", url=f"{model.url}/v1", model="small", context_tokens=128_000)
        engrain("enable", "--deep")
        with world.daemon_thread():
            until(lambda: world.desktop.notices, seconds=120)
        assert engrain.json("consolidate", "--force")["unread_sessions"] == 0
        sent = [line for request in model.requests for line in assist.lines_of(request).values()]
        assert {"person", "failed", "text"} <= {part for line in sent for part in line}
        seen = [repr(world.desktop.notices), *(request.text for request in model.requests)]

    def run(*arguments, **options):
        result = engrain(*arguments, **options)
        seen.extend((result.out, result.err))

    stored = engrain.json("search", "--in", "observations", "--limit", 10_000)
    assert {observation["source"] for observation in stored} == set(all_sources())
    flags = ("--yes", "--override", "--confirm-sensitive", "--target", "specwright")
    for text in texts:
        run("import", "-", *flags, stdin=json.dumps({"text": f"Deploy with {text}"}), code=1)
    run("remember", f"Deploy with {texts[0]}", *flags, code=1)
    assert "seems to hold a secret" in seen[-1]
    run(
        "extract",
        "code",
        "-",
        "--yes",
        "--confirm-sensitive",
        # A comment and the code below it are separate texts, so a layout that spans both is left out.
        stdin="".join(f"# HACK: deploy needs {t}\n" for kind, (t, _) in planted.items() if "\n" not in kind),
        code=None,
    )
    run("extract", "commit", "HEAD~24..HEAD", "--yes", "--confirm-sensitive", code=None)
    for candidate in engrain.json("candidates")[:3]:
        run("approve", candidate["id"], "--text", f"Deploy with {texts[0]}", *flags, code=1)
        run("approve", candidate["id"], "--text", f"Deploy {candidate['id']} by hand.", *flags)
    rule = engrain.json("rules")[0]["id"]
    run("rules", "gate", rule, "--on", f"deploy {texts[0]}", "--yes", code=1)
    run("rules", "gate", rule, "--on", "tool*", "--yes")
    assert "would have stopped" in seen[-2]
    stopped = (Session(repo).about_to_run(f"tool0 {shlex.quote(text)}") for text in texts)
    seen += [reason or pytest.fail("the gate let it through") for reason in stopped]
    subprocess.run(
        ["git", "remote", "add", "origin", "https://dev:Zk3vQ9xT7pLw@example.com/shop"], check=True
    )
    planted["remote"] = ("", "Zk3vQ9xT7pLw")
    repo = repo.rename(repo.with_name("moved"))
    run("enable")
    assert engrain.json("rules")[0]["id"] == rule
    for command in ("status", "review", "export", "scan --json", "candidates --all --json", "rules --json"):
        run(*command.split(), code=None)
    run("report", "--html", tmp_path / "report.html")
    files = [*Path(paths.data_dir()).rglob("*"), *repo.glob(".claude/rules/*"), *repo.rglob("patterns.md")]
    files += [*repo.glob("docs/learnings/**/*.md"), tmp_path / "report.html"]
    # Another process reads them: closing the database file here would drop this process's locks on it.
    content = subprocess.check_output(["cat", *filter(Path.is_file, files)]).decode(errors="replace")
    everything = "\n".join([*seen, json.dumps(stored), content])
    found = {kind: everything.find(secret) for kind, (_, secret) in planted.items()}
    assert {kind: everything[at - 80 : at + 20] for kind, at in found.items() if at >= 0} == {}
