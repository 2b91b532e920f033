import os
import plistlib
import subprocess
import sys
from pathlib import Path

import pytest

from engrain.core import paths
from engrain.core.locks import file_lock
from engrain.daemon import service
from engrain.daemon.managers import Launchd, Systemd
from engrain.daemon.state import daemon_state, lock_file
from support.daemons import configure, fake_program

ENGRAIN = str(Path(sys.executable).with_name("engrain"))


@pytest.fixture
def systemctl(monkeypatch):
    monkeypatch.setattr(service, "manager", Systemd)
    calls = fake_program("systemctl", '[ "$2" != is-active ] || exit 3')
    return lambda: [" ".join(call[1:]) for call in calls() if call[0] == "--user"]


@pytest.fixture
def launchctl(monkeypatch):
    """Keeps a loaded flag, and like the real one refuses the first load after an unload."""
    monkeypatch.setattr(service, "manager", Launchd)
    monkeypatch.setattr(service, "_await_daemon", lambda running: None)
    script = """cd "$HOME"; case $1 in
        print|kickstart) [ -e loaded ] || exit 113;;
        bootout) [ -e loaded ] || exit 3; mv loaded unloading;;
        bootstrap) if [ -e unloading ]; then rm unloading; exit 5; fi; touch loaded;;
    esac"""
    return fake_program("launchctl", script)


def test_asking_for_the_state_is_light_and_changes_nothing(home):
    script = (
        "import sys; from engrain.daemon import service, state;"
        "assert not state.daemon_state().running and not service.service_state().installed;"
        "print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"watchdog", "apscheduler", "structlog"} & set(loaded.stdout.split())
    assert not Path(paths.data_dir()).exists()
    assert os.listdir(home) == [".gitconfig"]


def test_the_lock_and_not_the_file_says_whether_the_daemon_runs():
    lock_file().parent.mkdir()
    lock_file().write_text(f'{{"pid": {os.getpid()}}}')
    assert not daemon_state().running
    with file_lock(lock_file()):
        assert daemon_state().running


def test_install_writes_only_the_planned_unit_and_starts_it(engrain, systemctl, home):
    os.environ.update(CODEX_HOME="~/my codex", SOME_API_KEY="not for the unit")
    [unit] = service.planned_files()
    assert engrain.json("service", "install")["path"] == str(unit)
    assert [path for path in (home / ".config").rglob("*") if path.is_file()] == [unit]
    assert {
        "Type=notify",
        "Restart=on-failure",
        f'ExecStart="{ENGRAIN}" "daemon"',
        f'Environment="ENGRAIN_HOME={paths.data_dir()}"',
        f'Environment="CODEX_HOME={home}/my codex"',
    } <= set(unit.read_text().splitlines())
    assert "SOME_API_KEY" not in unit.read_text()
    assert systemctl() == [
        "daemon-reload",
        f"enable {unit}",
        "reset-failed engrain.service",
        "start engrain.service",
    ]


def test_the_path_outlasts_the_shell_that_fnm_made_it_for(engrain, systemctl, tmp_path):
    (tmp_path / "fnm_multishells").mkdir()
    (tmp_path / "fnm_multishells/41_17").symlink_to(tmp_path / "fnm/aliases/default")
    (tmp_path / "profile").symlink_to(tmp_path / "generation-7")
    usual = f"{tmp_path}/profile/bin:{os.environ['PATH']}"
    os.environ["PATH"] = f"{tmp_path}/fnm_multishells/41_17/bin:{usual}"
    unit = Path(engrain.json("service", "install")["path"]).read_text()
    assert f'"PATH={tmp_path}/fnm/aliases/default/bin:{usual}"' in unit


def test_the_unit_lets_programs_installed_by_snap_start():
    assert b"\nNoNewPrivileges" not in Systemd().render([ENGRAIN], {})


def test_odd_characters_stay_text_in_the_unit():
    lines = Systemd().render(["/a b/100%/$x/engrain", "$y"], {"PATH": '/%h/$z/"q"\nUser=root'}).splitlines()
    assert b'ExecStart="/a b/100%%/$x/engrain" "$$y"' in lines
    assert rb'Environment="PATH=/%%h/$z/\"q\"\x0aUser=root"' in lines
    assert b'''ExecStart="/usr/bin/env" "/o'neil/$$x"''' in Systemd().render(["/o'neil/$x"], {}).splitlines()


def test_uninstall_keeps_the_data_and_can_be_repeated(world, engrain, systemctl):
    project = world.enable()
    engrain("service", "install")
    assert engrain.json("service", "uninstall")["installed"] is False
    assert {"stop engrain.service", "disable engrain.service"} <= set(systemctl())
    assert not world.db.was_replaced()
    assert world.enabled() == [project]
    assert "not installed" in engrain("service", "uninstall").out


def test_with_no_service_manager_install_says_what_to_do_and_leaves_nothing(engrain, systemctl):
    fake_program("systemctl", "echo 'Failed to connect to bus: No medium found' >&2; exit 1")
    assert "run `engrain daemon`" in engrain("service", "install", code=1).err
    assert not service.service_state().installed


def test_bad_settings_or_a_foreground_daemon_stop_an_install(engrain, systemctl):
    configure("[notify]\nquiet_hours = 'nights'")
    assert "notify.quiet_hours" in engrain("service", "install", code=1).err
    configure("")
    with file_lock(lock_file()):
        assert "outside the service" in engrain("service", "install", code=1).err
    assert systemctl() == []


@pytest.mark.parametrize("verb", ["start", "stop", "restart"])
def test_controlling_a_service_that_is_not_installed_names_the_fix(engrain, systemctl, verb):
    assert "engrain service install" in engrain("service", verb, code=1).err


def test_the_launchd_agent_runs_the_daemon_at_login_and_after_a_crash(engrain, launchctl, home):
    os.environ["CLAUDE_CONFIG_DIR"] = "/a <b> & c"
    engrain("service", "install")
    path = home / "Library/LaunchAgents/engrain.daemon.plist"
    agent = plistlib.loads(path.read_bytes())
    assert (agent["Label"], agent["ProgramArguments"]) == ("engrain.daemon", [ENGRAIN, "daemon"])
    assert (agent["RunAtLoad"], agent["KeepAlive"], agent["Umask"]) == (
        True,
        {"SuccessfulExit": False},
        0o077,
    )
    assert agent["EnvironmentVariables"]["CLAUDE_CONFIG_DIR"] == "/a <b> & c"
    assert Path(agent["StandardErrorPath"]).parent.is_dir()
    assert launchctl()[-1] == ["bootstrap", f"gui/{os.getuid()}", str(path)]


def test_launchd_is_asked_again_while_it_is_still_unloading(engrain, launchctl):
    engrain("service", "install")
    engrain("service", "restart")
    assert [call[0] for call in launchctl()[-4:]] == ["bootout", "kickstart", "bootstrap", "bootstrap"]
    assert service.service_state(ask_manager=True).active
    engrain("service", "stop")
    engrain("service", "uninstall")
    assert launchctl()[-1] == ["bootout", f"gui/{os.getuid()}/engrain.daemon"]
    assert not service.service_state().installed
