"""The daemon as a real process, with real workers and signals."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from engrain.core import clock, paths
from engrain.core.settings import Settings
from engrain.daemon.installation import code_folder
from engrain.daemon.state import DaemonState, daemon_problems, daemon_state, notification_state
from engrain.db import backups
from support.cli import failures
from support.daemons import World, configure, daemon_process, logged, queue, until

ENGRAIN = Path(sys.executable).with_name("engrain")


def workers_of(process):
    listed = subprocess.run(
        ["ps", "-A", "-o", "ppid=,pid=,nice="], capture_output=True, text=True, check=True
    )
    rows = (map(int, line.replace("-", "0").split()) for line in listed.stdout.splitlines())
    return [pid for parent, pid, nice in rows if parent == process.pid and nice > os.nice(0)]


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_from_the_tenth_line_to_a_ready_candidate_with_no_desktop(world, engrain):
    project = world.enable()
    with daemon_process() as process:
        state = daemon_state()
        assert (state.running, state.pid, state.version) == (
            True,
            process.pid,
            logged("started")[0]["version"],
        )
        queue(project, failures(9))
        until(lambda: world.stored(project) == 9)

        second = subprocess.run([ENGRAIN, "daemon"], capture_output=True, text=True)
        assert second.returncode == 1
        assert f"already running (pid {process.pid})" in second.stderr
        assert world.last_run(project) is None

        queue(project, failures(1, start=9))
        until(lambda: notification_state(world.db, Settings(), clock.now()).state == "unavailable")
        assert [candidate["count"] for candidate in engrain.json("candidates")] == [10]
        process.send_signal(signal.SIGTERM)
        assert (process.wait(60), process.stderr.read()) == (0, "")
    assert daemon_state() == DaemonState(running=False)
    assert [event["event"] for event in engrain.json("service", "logs", "-n", "1")] == ["stopped"]


def test_a_crashed_worker_costs_one_run_and_none_outlives_the_daemon(world):
    project = world.enable()
    queue(project, failures(10))
    with world.db.lock(f"project-{project.id}"), daemon_process() as process:
        [first] = until(lambda: workers_of(process))
        os.kill(first, signal.SIGKILL)
        [problem] = until(lambda: daemon_problems(world.db))
        assert problem == f"Consolidating {project.path} failed: The worker was killed by signal 9."
        [second] = until(lambda: workers_of(process))
        process.kill()
        until(lambda: not is_alive(second))
    assert not daemon_state().running
    assert daemon_problems(world.db) == []


def test_a_first_start_tells_systemd_runs_the_daily_job_and_stops_on_ctrl_c():
    with tempfile.TemporaryDirectory() as short, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        os.environ["NOTIFY_SOCKET"] = f"{short}/notify"
        systemd.bind(os.environ["NOTIFY_SOCKET"])
        systemd.settimeout(60)
        with daemon_process() as process:
            assert systemd.recv(100) == b"READY=1"
            until(lambda: logged("job done", job="daily"))
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0
    assert len(backups.available(Path(paths.database_file()))) == 1


def test_the_daemon_leaves_heavy_libraries_to_its_worker():
    script = (
        "import sys, engrain.daemon.main, engrain.worker.registry as s; s.all_sources(); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    heavy = {"numpy", "rich", "alembic", "typer", "pydantic", "desktop_notifier", "httpx"}
    assert not {*heavy, "engrain.worker.sessions.digest"} & set(loaded.stdout.split())


def test_bad_settings_at_the_start_name_the_key():
    configure("[consolidate]\nthreshold = 0")
    done = subprocess.run([ENGRAIN, "daemon"], capture_output=True, text=True)
    assert done.returncode == 1
    assert "consolidate.threshold" in done.stderr


def test_a_deleted_data_folder_is_started_afresh_and_a_newer_schema_refused(world):
    with daemon_process() as process:
        process.send_signal(signal.SIGSTOP)
        shutil.rmtree(paths.data_dir())
        fresh = World(world.folder)
        process.send_signal(signal.SIGCONT)
        project = fresh.enable()
        queue(project, failures(1))
        until(lambda: fresh.stored(project) == 1)
        assert daemon_state().pid == process.pid
        fresh.db.close()

        with closing(sqlite3.connect(paths.database_file())) as connection, connection:
            connection.execute("UPDATE alembic_version SET version_num = '9999'")
        assert process.wait(60) == 1
        assert "written by a newer engrain" in process.stderr.read()
        assert "written by a newer engrain" in logged("cannot run")[0]["error"]


def test_a_damaged_database_is_set_aside_and_the_daemon_carries_on(world):
    world.enable()
    world.db.close()
    database = Path(paths.database_file())
    database.write_bytes(b"damage" * 1000)
    with daemon_process():
        [kept] = backups.damaged_files(database)
        assert kept.read_bytes() == b"damage" * 1000
        assert "engrain restore" in logged("database damaged")[0]["error"]


@pytest.fixture
def own_install(tmp_path):
    """A copy of the code, which the daemon runs and the test may change."""
    for name in ("core", "db", "worker", "daemon"):
        shutil.copytree(Path(code_folder(), name), tmp_path / "site/engrain" / name)
    os.environ["PYTHONPATH"] = str(tmp_path / "site")
    return tmp_path / "site/engrain"


def test_it_becomes_the_new_version_once_that_is_whole(world, own_install):
    configure("[daemon]\nsweep_seconds = 1")
    module = own_install / "daemon/wakeup.py"
    code = module.read_text()
    with daemon_process() as process:
        assert not daemon_state().outdated
        module.write_text("half written (")
        assert daemon_state().outdated
        until(lambda: logged("the installed version does not start; carrying on with the old one"))
        module.write_text(code + "\n")
        until(lambda: len(logged("started", pid=process.pid)) == 2)
        assert not daemon_state().outdated
