import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from engrain.cli import doctor, setup
from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.daemon import desktop_macos, terminal
from engrain.daemon.desktop import Desktop
from engrain.daemon.notices import Notice
from engrain.daemon.standing import Shown, Standing
from support.daemons import fake_program, until


def test_a_dead_bus_leaks_no_descriptor(tmp_path):
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={tmp_path}/none"
    desktop, notice = Desktop(), Notice("title", "body", None)
    assert desktop.show(notice).result()
    before = len(os.listdir("/dev/fd"))
    assert all(desktop.show(notice).result() for _ in range(20))
    assert len(os.listdir("/dev/fd")) <= before


@pytest.fixture
def reviews(monkeypatch):
    """The calls that reach a stand-in for `engrain`, each with the ENGRAIN_HOME that it saw."""
    calls = fake_program("reviewer", 'printf %s "$ENGRAIN_HOME" > "$0.home"')
    monkeypatch.setattr(terminal, "engrain_command", lambda: [str(Path.home() / "bin/reviewer")])
    return calls


ODD_PATH = Path("/srv/it's a $(shop); 100%")


def test_a_click_runs_the_review_in_the_chosen_terminal(reviews, home):
    os.environ["TERMINAL"] = "other"
    other, mine = fake_program("other"), fake_program("mine", 'shift 2; exec env -i "$@"')
    terminal.open_review(ODD_PATH, "mine --big")
    assert until(reviews) == [["review", "--project", str(ODD_PATH)]]
    assert (mine()[0][:2], other()) == (["--big", "-e"], [])
    until(
        lambda: (
            (seen := home / "bin/reviewer.home").exists() and seen.read_text() == os.environ["ENGRAIN_HOME"]
        )
    )


@pytest.mark.parametrize("state", ["state", "my state"])
def test_a_terminal_that_splits_its_command_at_spaces_runs_the_review(reviews, tmp_path, state):
    os.environ.update(ENGRAIN_HOME=str(tmp_path / state), XDG_RUNTIME_DIR=str(tmp_path))
    calls = fake_program("joiner", "shift; exec $*")
    terminal.open_review(ODD_PATH, "joiner")
    assert until(reviews) == [["review", "--project", str(ODD_PATH)]]
    [[_, script]] = calls()
    assert Path(script).stat().st_mode & 0o777 == 0o700


def test_with_nowhere_to_put_a_script_the_command_is_given_in_words(reviews, tmp_path):
    os.environ["ENGRAIN_HOME"] = str(tmp_path / "my state")
    fake_program("mine", 'shift; exec "$@"')
    terminal.open_review(ODD_PATH, "mine")
    assert until(reviews) == [["review", "--project", str(ODD_PATH)]]


def test_terminal_variable_and_then_the_usual_ones_are_tried(home):
    gnome, other = fake_program("gnome-terminal"), fake_program("other")
    os.environ["PATH"] = str(home / "bin")
    terminal.open_review(None, "missing")
    assert until(gnome)[0][0] == "--"
    os.environ["TERMINAL"] = "other"
    terminal.open_review(None, "")
    assert until(other)[0][0] == "-e"
    os.environ["PATH"] = str(home)
    with pytest.raises(EngrainError, match=r"notify\.terminal"):
        terminal.open_review(None, "")


def test_under_systemd_the_terminal_gets_a_unit_of_its_own_even_on_older_versions():
    os.environ["NOTIFY_SOCKET"] = "unused"
    os.environ["ENGRAIN_HOME"] += " $x"
    fake_program("mine")
    calls = fake_program("systemd-run", 'case "$*" in *ExitType*) exit 1;; esac')
    terminal.open_review(ODD_PATH, "mine")
    assert "KillMode=process" in calls()[1]
    assert "s a $$(shop); 100%" in calls()[1][-1]


def test_the_next_daemon_knows_what_stands_and_starts_whatever_the_file_holds():
    Path(paths.data_dir()).mkdir()
    both = [Shown(Notice("title", "body", project), "server", 7) for project in (ODD_PATH / "\udce9", None)]
    for shown in both:
        Standing().add(shown)
    assert Standing().all() == both
    for damaged in ("{", "[1]", '[{"notice": {}}]', "null"):
        Path(paths.data_dir(), "notifications.json").write_text(damaged)
        assert Standing().all() == []


@pytest.fixture
def mac(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        return Desktop()


def test_on_macos_a_notification_is_withdrawn_once_nothing_awaits_review(mac):
    notifier = fake_program("terminal-notifier")
    for name in ("shop", "blog"):
        mac.show(Notice(name, "body", Path("/srv", name))).result()
    mac.tend(lambda project: project.name == "blog", lambda: True)
    assert until(lambda: notifier()[2:]) == [["-remove", "engrain /srv/shop"]]


def test_on_macos_a_click_opens_a_script_that_runs_the_review(reviews, mac):
    notifier, osascript = fake_program("terminal-notifier"), fake_program("osascript")
    assert mac.show(Notice("shop", "[x] Use pnpm", ODD_PATH)).result() == ""
    options = dict(zip(notifier()[0][::2], notifier()[0][1::2], strict=True))
    assert (options["-title"], options["-message"], osascript()) == ("shop", "\\[x] Use pnpm", [])
    *opener, script = options["-execute"].split()
    assert opener == ["/usr/bin/open", "-a", "Terminal"]
    subprocess.run([script], check=True)
    assert reviews() == [["review", "--project", str(ODD_PATH)]]


def test_on_macos_osascript_is_the_fallback_and_gets_text_only_as_arguments(mac):
    fake_program("terminal-notifier", "exit 1")
    osascript, body = fake_program("osascript"), '" & (do shell script "x") & "'
    assert mac.show(Notice("-shop", body, None)).result() == ""
    assert osascript()[0][-3:] == ["--", "-shop", body]
    assert not any(body in word for word in osascript()[0][:-1])
    fake_program("osascript", "echo not allowed >&2; exit 1")
    assert "not allowed" in mac.show(Notice("shop", body, None)).result()


def notifier_script(version, style="alerts (stay until dismissed)", status=0):
    return f"""case $1 in
        -version) echo terminal-notifier {version}.;;
        -diagnose) echo '  alert style         {style}'; exit {status};;
    esac"""


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        (None, "brew install terminal-notifier"),
        (notifier_script("2.0.0"), "brew upgrade terminal-notifier"),
        ("exit 1", "brew upgrade terminal-notifier"),
        (notifier_script("3.0.0", status=3), "allow it"),
        (notifier_script("3.1.0", "banners"), "Alerts"),
        (notifier_script("10.0.0"), None),
    ],
    ids=["missing", "old", "broken", "forbidden", "fleeting", "fine"],
)
def test_on_macos_setup_and_doctor_say_what_a_click_needs(engrain, monkeypatch, script, advice):
    fake_program("launchctl", "exit 1")
    fake_program("systemctl", "exit 1")
    if script:
        fake_program("terminal-notifier", script)
    else:
        monkeypatch.setattr(desktop_macos, "_notifier", lambda: None)
    for command in (setup, doctor):
        monkeypatch.setattr(command, "sys", SimpleNamespace(platform="darwin"))
    for said in (engrain("setup", "--yes").err, engrain("doctor").out):
        assert advice in " ".join(said.split()) if advice else "terminal-notifier" not in said
