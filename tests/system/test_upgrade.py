"""The first release, installed as a service and in use, is upgraded in place."""

import json
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

import pytest

from support.cli import failures
from support.clients import loopback_only
from support.desktop_session import CHECKOUT, install_wheel, user_session
from support.reading import finish_sessions, reader

FIRST_RELEASE = "d97c726"


@pytest.fixture
def top():
    with tempfile.TemporaryDirectory(prefix="engrain-upgrade-") as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture
def session(top):
    source = subprocess.run(["git", "-C", CHECKOUT, "archive", FIRST_RELEASE], capture_output=True)
    if source.returncode:
        pytest.skip("this clone lacks the first release: git fetch --unshallow")
    subprocess.run(["tar", "-x", "--one-top-level=release"], input=source.stdout, cwd=top, check=True)
    install_wheel(top / "old", top / "venv", top / "release")
    with user_session(Path(tempfile.mkdtemp(dir=top)), top / "venv") as session:
        yield session


def test_an_upgrade_keeps_everything_and_sends_no_digest(session, top, home):
    shop = session.home / "shop"

    def listed(*command):
        return json.loads(session.engrain(*command, "--json", "--project", shop))

    def queue(entries):
        session.append(shop / ".engrain/queue.jsonl", "".join(json.dumps(entry) + "\n" for entry in entries))

    def work(count):
        for finished in finish_sessions(shop, count):
            session.append(session.home / finished.path.relative_to(home), finished.path.read_text())

    def kept():
        rules = sorted((rule["id"], rule["text"], rule["scope"]) for rule in listed("rules"))
        waiting = [(candidate["id"], candidate["count"]) for candidate in listed("candidates")]
        return rules, waiting, session.status()["projects"][0]["observations"]

    session.run("git", "init", "-q", shop)
    session.append(session.home / ".claude/settings.json", "{}")
    with loopback_only(shared_with=session.pid), reader() as model:
        settings = f'[assist]\nprovider = "openai"\nurl = "{model.url}/v1"\nmodel = "small"\n'
        session.append(session.environment["ENGRAIN_HOME"] / "config.toml", settings)
        work(12)
        assert session.engrain("--version").split() == ["engrain", "0.1.0"]
        session.engrain("setup", "--yes", "--project", shop)
        queue(
            [
                entry
                for name in ("python", "pip", "node")
                for entry in failures(4, missing=name, fix=f"{name}3")
            ]
        )
        approved, dismissed, _ = session.until(lambda: len(found := listed("candidates")) == 3 and found)
        session.engrain("approve", approved["id"], "--yes", "--project", shop)
        session.engrain("dismiss", dismissed["id"], "--yes", "--project", shop)
        session.engrain("remember", "Always answer in British English.", "--yes", "--project", shop)
        before, daemon = kept(), session.status()["daemon"]
        assert model.requests

    install_wheel(top / "new", top / "venv")

    with loopback_only(shared_with=session.pid), reader() as model:
        session.run(
            "sed",
            "-i",
            f's|^url = .*|url = "{model.url}/v1"|',
            session.environment["ENGRAIN_HOME"] / "config.toml",
        )
        session.until(lambda: session.status()["daemon"]["version"] == version("engrain"), seconds=180)
        assert (daemon["version"], kept()) == ("0.1.0", before)

        hooks = json.loads((session.home / ".claude/settings.json").read_text())["hooks"]
        start = {
            "hook_event_name": "SessionStart",
            "session_id": "new",
            "cwd": str(shop),
            "source": "startup",
        }
        command = hooks["SessionStart"][0]["hooks"][0]["command"]
        assert "British English" in session.run("sh", "-c", command, stdin=json.dumps(start))

        work(12)
        queue([{"type": "correction", "text": "Never round before tax."}])
        session.until(lambda: session.status()["projects"][0]["observations"] == before[2] + 1)
        assert listed("consolidate", "--force")["read_sessions"] == 0
        assert any("round before tax" in request.text for request in model.requests)
        assert not any("changelog" in request.text for request in model.requests)

    session.engrain("undo", approved["id"], "--yes", "--project", shop)
    assert not (shop / ".claude/rules/engrain.md").exists()
