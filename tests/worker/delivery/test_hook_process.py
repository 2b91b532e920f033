import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from engrain.cli import hook
from engrain.core.paths import database_file
from engrain.worker.agents.blocks import block
from support.hook import Session, save_rules

REDIS = "Every Redis cache key needs a TTL, même ici 缓存."
TASK = "cache the exchange rates in redis"
HOOK = [sys.executable, "-c", "from engrain.cli.hook import main; main()"]


def payload(folder, prompt=TASK, **fields):
    return json.dumps(Session(folder).payload("UserPromptSubmit", prompt=prompt) | fields).encode()


def run(stdin, arguments=("claude",)):
    done = subprocess.run([*HOOK, *arguments], input=stdin, capture_output=True, timeout=30)
    assert done.returncode == 0
    assert bool(done.stderr) == (arguments != ("claude",))
    return json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"] if done.stdout else ""


def imports(stdin):
    """The modules that the hook loads beyond Python's own start."""
    code = "import os, sys; before = set(sys.modules); from engrain.cli import hook; "
    code += "os._exit = lambda _: print(*set(sys.modules) - before, file=sys.stderr); hook.main()"
    packages = Path(__file__).parents[3] / ".typing"  # Without site, which an editable install makes heavy.
    environment = os.environ | {"PYTHONPATH": f"{packages}:{':'.join(sys.path)}"}
    done = subprocess.run(
        [sys.executable, "-S", "-c", code, "claude"], input=stdin, capture_output=True, env=environment
    )
    assert b"TTL" in done.stdout
    return set(done.stderr.decode().split())


@pytest.mark.parametrize(
    "stdin",
    [b"", b"\xff\x00garbage", b"[1]", b'{"prompt": "a', b'{"hook_event_name": [], "cwd": 1}', b"[" * 100_000],
    ids=range(6),
)
def test_garbage_gets_no_reply(repo, stdin):
    save_rules(repo, REDIS)
    assert run(stdin) == ""


@pytest.mark.parametrize("arguments", [(), ("--help",), ("emacs",)])
def test_a_wrong_argument_never_blocks_the_prompt(repo, arguments):
    assert run(payload(repo), arguments) == ""


def test_a_huge_or_oddly_encoded_prompt_is_read_at_its_ends(repo):
    save_rules(repo, REDIS)
    assert REDIS in run(payload(repo, "log line\n" * 1_100_000 + TASK))
    assert REDIS in run(payload(repo, f"\ud83d \0 {TASK}"))


def test_input_that_keeps_arriving_is_waited_for(monkeypatch):
    chunks, waits = [b'{"prompt": ', b'"slow', b'"}', b""], []
    monkeypatch.setattr(hook, "os", SimpleNamespace(read=lambda *_: chunks.pop(0)))

    def select(readers, _writers, _errors, seconds):
        waits.extend(filter(None, [seconds]))
        return [readers if seconds else []]

    monkeypatch.setattr(hook, "select", SimpleNamespace(select=select))
    assert (hook._read_payload(), waits) == ({"prompt": "slow"}, [0.18] * 3)


@pytest.mark.parametrize("whole", [True, False])
def test_the_hook_ends_though_stdin_stays_open(repo, whole):
    save_rules(repo, REDIS)
    reader, writer = os.pipe()
    os.write(writer, payload(repo) if whole else payload(repo)[:-1])
    done = subprocess.run([*HOOK, "claude"], stdin=reader, capture_output=True, timeout=30)
    os.close(reader)
    os.close(writer)
    assert (done.returncode, b"TTL" in done.stdout) == (0, whole)


def test_a_missing_database_is_not_created(repo):
    assert run(payload(repo)) == ""
    assert not Path(database_file()).parent.exists()


@pytest.mark.parametrize("content", [b"", b"not a database" * 500], ids=["empty", "corrupt"])
def test_a_damaged_database_is_left_alone(repo, content):
    path = Path(database_file())
    path.parent.mkdir()
    path.write_bytes(content)
    assert run(payload(repo)) == ""
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], content)


def test_a_newer_database_is_left_alone(repo):
    save_rules(repo, REDIS)
    with closing(sqlite3.connect(database_file())) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = Path(database_file()).read_bytes()
    assert run(payload(repo)) == ""
    assert Path(database_file()).read_bytes() == before


@pytest.mark.parametrize(("mode", "given"), [("NORMAL", True), ("EXCLUSIVE", False)])
def test_a_locked_database_does_not_hold_the_prompt_up(repo, mode, given):
    save_rules(repo, REDIS)
    with closing(sqlite3.connect(database_file())) as writer:
        writer.execute(f"PRAGMA locking_mode = {mode}")
        writer.execute("BEGIN EXCLUSIVE")
        assert bool(run(payload(repo))) == given


def test_the_usual_path_imports_nothing_heavy(repo):
    save_rules(repo, REDIS)
    heavy = {"re", "json", "datetime", "pathlib", "typing", "dataclasses", "enum", "functools", "collections"}
    assert not imports(payload(repo)) & heavy


def test_catching_up_imports_no_sqlalchemy(repo):
    save_rules(repo)
    for folder in ("docs/learnings", ".claude/skills"):
        (repo / folder).mkdir(parents=True)
    (repo / "GEMINI.md").write_text(block("a", REDIS))
    assert not imports(payload(repo)) & {"sqlalchemy", "alembic", "rich", "typer", "structlog"}
