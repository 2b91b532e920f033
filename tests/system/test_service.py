"""The built wheel as a systemd user service, with a real notification server and a real terminal."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

from support.cli import failures
from support.clients import claude_program, claude_variables, install_clients, loopback_only
from support.desktop_session import install_wheel, user_session
from support.reading import RULE, finish_sessions, reader

# F12 makes xterm write what it shows to a file.
X_RESOURCES = r"""
XTerm*faceName: DejaVu Sans Mono
XTerm*faceSize: 11
XTerm*background: black
XTerm*foreground: gray90
XTerm*printerCommand: cat > "$HOME/screen.new" && mv "$HOME/screen.new" "$HOME/screen"
XTerm*printerAutoClose: true
XTerm*printAttributes: 0
XTerm*VT100.translations: #override <Key>F12: print()
"""
# dunst offers buttons in a menu. This menu picks Review.
DUNSTRC = "[global]\ndmenu = /usr/bin/grep Review\n"


@pytest.fixture(scope="module")
def venv():
    with tempfile.TemporaryDirectory(prefix="engrain-system-") as name:
        top = Path(name)
        top.chmod(0o755)
        install_wheel(top, top / "odd $name 100%")
        yield top / "odd $name 100%"


@pytest.fixture
def session(venv):
    with user_session(Path(tempfile.mkdtemp(dir=venv.parent)), venv) as session:
        yield session


@pytest.fixture
def shop(session):
    path = session.home / "my café $shop"
    session.run("git", "init", "-q", path)
    session.engrain("enable", "--project", path)
    return path


def queue(session, shop, entries):
    session.append(shop / ".engrain/queue.jsonl", "".join(json.dumps(entry) + "\n" for entry in entries))


def screen_shows(session, text):
    session.run("xdotool", "mousemove", "60", "60", "key", "F12")
    screen = session.home / "screen"
    return screen.exists() and text in screen.read_text(errors="replace")


def daemon_pid(session):
    return session.status()["daemon"]["pid"]


def notification_state(session):
    return session.status()["notifications"]["state"]


@pytest.mark.parametrize(
    ("size", "click"), [("80x24", "action"), ("120x40", "context")], ids=["body", "button"]
)
def test_from_appended_lines_through_a_click_and_a_key_to_a_written_rule(session, shop, size, click):
    session.append(
        session.environment["ENGRAIN_HOME"] / "config.toml", f'notify.terminal = "xterm -geometry {size}"'
    )
    session.append(session.home / ".Xdefaults", X_RESOURCES)
    session.append(session.home / ".config/dunst/dunstrc", DUNSTRC)
    session.engrain("service", "install")
    session.start_display()
    session.start_dunst()

    queue(session, shop, failures(10))
    [notification] = session.until(session.notifications)
    assert "my café $shop: 1 candidate to review" in notification
    assert "python3" in notification
    assert "engrain review --project ~/'my café $shop'" in notification
    session.until(lambda: session.displayed() == 1)
    session.screenshot("notification")

    session.run("dunstctl", click)
    session.until(lambda: screen_shows(session, "quit"))
    session.until(lambda: session.displayed() == 0)
    session.screenshot(f"review-{size}")

    session.engrain("service", "restart")  # The window outlives the daemon that opened it.
    session.run("xdotool", "key", "a")
    session.until(lambda: screen_shows(session, "Press Enter to close"))
    session.screenshot(f"summary-{size}")
    assert "python3" in (shop / ".claude/rules/engrain.md").read_text()
    session.run("xdotool", "key", "Return")
    session.until(lambda: not session.run("pgrep", "xterm", code=None))
    assert len(session.notifications()) == 1


@pytest.fixture
def notified(session, shop):
    """A notification is on the screen of a desktop whose usual ones last a second."""
    session.append(session.environment["ENGRAIN_HOME"] / "config.toml", 'notify.terminal = "xterm"')
    session.append(session.home / ".Xdefaults", X_RESOURCES)
    # With its stacking off, dunst cannot hide a duplicate of ours.
    settings = "[global]\nstack_duplicates = false\n[urgency_normal]\ntimeout = 1\n"
    session.append(session.home / ".config/dunst/dunstrc", settings)
    session.engrain("service", "install")
    session.start_display()
    session.start_dunst()
    queue(session, shop, failures(10))
    session.until(lambda: session.displayed() == 1)


def test_a_notification_outlasts_others_and_restarts_and_can_then_be_clicked(session, notified):
    server = ("org.freedesktop.Notifications", "/org/freedesktop/Notifications")
    usual = ("other", 0, "", "usual", "", 0, 0, -1)
    session.run("busctl", "--user", "--", "call", *server, server[0], "Notify", "susssasa{sv}i", *usual)
    session.until(lambda: "usual" in session.run("dunstctl", "history"))
    assert (session.displayed(), session.run("dunstctl", "count", "history").strip()) == (1, "1")

    session.engrain("service", "stop")
    assert session.displayed() == 0  # Nobody would answer a click.
    session.engrain("service", "start")
    session.until(lambda: len(session.notifications()) == 3 and session.displayed() == 1)
    session.run("kill", "-9", daemon_pid(session))
    session.until(lambda: len(session.notifications()) == 4)
    assert session.displayed() == 1

    session.run("dunstctl", "action")
    session.until(lambda: screen_shows(session, "quit"))


def test_a_notification_goes_when_the_review_is_done_another_way(session, shop, notified):
    [candidate] = json.loads(session.engrain("candidates", "--json", "--project", shop))
    session.engrain("approve", candidate["id"], "--yes", "--project", shop)
    session.until(lambda: session.displayed() == 0)


@pytest.mark.parametrize("ending", ["dismissed", "new login"])
def test_a_notification_that_has_had_its_turn_does_not_come_back(session, notified, ending):
    record = session.environment["ENGRAIN_HOME"] / "notifications.json"
    session.until(record.exists)
    if ending == "dismissed":
        session.run("dunstctl", "close")
    else:
        session.engrain("service", "stop")
        session.run("systemctl", "--user", "stop", "notifications")
        session.start_dunst()
        session.engrain("service", "start")
    session.until(lambda: not record.exists())
    assert (session.displayed(), len(session.notifications())) == (0, 1)


@pytest.fixture(scope="module")
def claude(venv):
    """A folder that holds the pinned Claude Code, where the throwaway user can run it."""
    install_clients()
    (folder := venv.parent / "claude").mkdir()
    shutil.copy(claude_program(), folder)
    return folder


def test_claude_code_reads_finished_sessions_and_approval_writes_the_rule(session, shop, claude, home):
    session.environment["PATH"] += f":{claude}"
    session.append(session.home / ".claude/settings.json", "{}")
    session.start_display()
    session.start_dunst()
    with loopback_only(shared_with=session.pid), reader() as model:
        variables = (f"{name}={value}" for name, value in claude_variables(model, session.home).items())
        session.run("systemctl", "--user", "set-environment", *variables)
        session.engrain("setup", "--deep", "--yes", "--project", shop)
        assert model.requests == []

        for finished in finish_sessions(shop, 10):
            session.append(session.home / finished.path.relative_to(home), finished.path.read_text())
        [notification] = session.until(session.notifications)
    assert "1 candidate to review" in notification
    assert "changelog" in notification
    assert len(model.typed) == 10
    assert all(request.headers["User-Agent"].startswith("claude-cli/") for request in model.requests)
    assert session.status()["projects"][0].items() >= {"deep": True, "unread_sessions": 0}.items()

    [candidate] = json.loads(session.engrain("candidates", "--json", "--project", shop))
    assert (candidate["count"], candidate["sessions"]) == (10, 10)
    assert not (shop / ".claude/rules").exists()
    session.engrain("approve", candidate["id"], "--yes", "--project", shop)
    assert RULE in (shop / ".claude/rules/engrain.md").read_text()


def test_the_service_comes_back_after_kill_9_and_uninstall_keeps_the_data(session, shop):
    session.engrain("service", "install")
    assert session.run("systemctl", "--user", "is-enabled", "engrain").strip() == "enabled"
    first = daemon_pid(session)
    session.run("kill", "-9", first)
    queue(session, shop, failures(4))
    session.until(lambda: daemon_pid(session) not in (None, first))
    session.until(lambda: session.status()["projects"][0]["observations"] == 4)

    session.engrain("service", "stop")
    session.engrain("status", code=3)
    session.engrain("service", "start")
    second = daemon_pid(session)
    session.engrain("service", "install")
    assert daemon_pid(session) not in (None, second)
    session.engrain("status")

    session.engrain("service", "uninstall")
    assert not session.run("pgrep", "-f", "engrain.daemon", code=None)
    assert not list((session.home / ".config").rglob("engrain*"))
    assert json.loads(session.engrain("status", "--json"))["projects"][0]["observations"] == 4


def test_a_notification_waits_for_a_desktop_and_survives_a_restart_of_the_bus(session, shop):
    session.engrain("service", "install")
    queue(session, shop, failures(10))
    session.until(lambda: notification_state(session) == "unavailable")
    session.start_display()
    session.start_dunst()
    session.until(lambda: len(session.notifications()) == 1 and notification_state(session) == "ok")

    session.run("systemctl", "--user", "stop", "notifications")
    session.run("systemctl", "--user", "restart", "dbus")
    session.start_dunst()
    queue(session, shop, failures(10, start=10, missing="pip", fix="pip3"))
    session.until(lambda: len(session.notifications()) == 2)
    assert "2 candidates to review" in session.notifications()[1]


SHOW = """
import os, sys
from engrain.daemon import desktop, desktop_linux, notices
desktop_linux._TIMEOUT_SECONDS = float(sys.argv[1])
show = desktop.Desktop().show
def attempt():
    return show(notices.Notice("title", "List<int> & co", None)).result()
attempt()
before = len(os.listdir("/proc/self/fd"))
failures = {attempt() for _ in range(10)}
print(len(os.listdir("/proc/self/fd")) - before, *failures)
"""


def test_a_missing_or_frozen_server_leaks_nothing_and_markup_stays_text(session):
    def show(timeout):
        leaked, _, failure = session.run(session.venv / "bin/python", "-c", SHOW, timeout).partition(" ")
        assert int(leaked) <= 1  # The last connection may still be closing.
        return failure.strip()

    assert "no notification server" in show(30)
    session.start_display()
    session.start_dunst()
    assert show(30) == ""
    assert "List&lt;int&gt; &amp; co" in session.notifications()[0]
    assert session.displayed() == 1
    session.run("systemctl", "--user", "stop", "notifications")
    session.append(session.home / ".config/dunst/dunstrc", "[global]\nmarkup = no\n")
    session.start_dunst()
    assert show(30) == ""
    assert "body: 'List<int> & co'" in session.notifications()[-1]
    session.run("systemctl", "--user", "kill", "--signal", "STOP", "notifications")
    assert "did not answer" in show(0.2)
