import os
import sys

import pexpect
import pytest

from engrain.daemon.service import service_state
from support.cli import failures, tree


@pytest.fixture(autouse=True)
def service_manager(tmp_path, home):
    """Stands in for systemctl and launchctl, so that no test reaches a real one."""

    def answer(script):
        for name in ("systemctl", "launchctl"):
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
            (tmp_path / name).chmod(0o755)

    os.environ["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    (home / ".claude").mkdir()
    answer("echo 'Failed to connect to bus' >&2; exit 1")
    return answer


def test_without_consent_it_only_says_what_it_would_touch(engrain, tmp_path):
    before = sorted(tmp_path.rglob("*"))
    said = engrain("setup", code=1).err
    assert all(part in said for part in ("transcripts", service_state().path.name, "settings.json", "--yes"))
    assert sorted(tmp_path.rglob("*")) == before


def test_it_enables_connects_installs_and_names_the_next_command(engrain, repo, service_manager):
    service_manager("exit 0")
    engrain.queue(failures())
    assert engrain("setup", "--yes").out.endswith("Next: engrain review\n")
    counts = engrain.counts()
    assert (counts["enabled"], counts["transcripts"], counts["ready"]) == (True, True, 1)
    assert [row["connected"] for row in engrain.json("agents", "list")] == [True, False, False]
    assert service_state().installed
    assert tree(repo) == {}


def test_without_a_service_manager_it_carries_on_with_advice(engrain):
    assert "engrain daemon" in engrain("setup", "--yes").err
    assert "already connected" in engrain("setup", "--yes").out
    engrain("doctor")


def test_an_agents_broken_settings_fail_it_but_the_rest_is_done(engrain, home):
    (home / ".claude/settings.json").write_text("{")
    assert "not valid JSON" in engrain("setup", "--yes", code=1).err
    assert engrain.counts()["enabled"]


def test_the_home_folder_is_not_taken_for_a_project(engrain, home):
    os.chdir(home)
    assert "not a project" in engrain("setup", "--yes", code=1).err


def test_at_a_terminal_it_asks_and_leads_into_review(engrain):
    engrain.queue(failures())
    terminal = pexpect.spawn(sys.executable, ["-m", "engrain.cli", "setup"], encoding="utf-8", timeout=120)
    terminal.expect_exact("Go ahead?")
    terminal.sendline("y")
    terminal.expect_exact("python3")
    terminal.close(force=True)
    assert engrain.json("rules") == []
