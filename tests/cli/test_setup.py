import os
import re
import sys
from contextlib import closing
from pathlib import Path

import pexpect
import pytest

from engrain.core import clock, paths
from engrain.core.settings import load_settings
from engrain.daemon.notices import Notice
from engrain.daemon.service import service_state
from engrain.daemon.standing import Shown, Standing
from engrain.db.engine import open_database
from engrain.worker.jobs import run_daily
from support.cli import failures, tree
from support.daemons import configure, fake_program, until
from support.formats import put
from support.library import git
from support.model_server import Raw
from support.projects import repository, slip_in
from support.reading import RULE, finish_sessions, reader
from support.terminal import Terminal
from support.transcripts import Claude, Codex, Gemini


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
    assert [row["name"] for row in engrain.json("agents", "list") if row["connected"]] == ["claude"]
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


@pytest.fixture
def model(repo):
    finish_sessions(repo, 3)
    with reader() as model:
        model.configure()
        yield model


def at_the_question():
    return Terminal("setup").press("y\n", after="Go ahead?").see("sessions? [y/N]")


def test_yes_alone_sends_nothing_and_with_deep_it_reads(engrain, model):
    before = Path(paths.config_file()).read_text()
    assert "setup --deep" in engrain("setup", "--yes").out
    assert (model.requests, engrain.counts()["deep"]) == ([], False)
    result = engrain("setup", "--deep", "--yes")
    assert "read 3 sessions" in result.out
    estimate = int(re.search(r"About ([\d,]+) tokens for 3 sessions", result.err)[1].replace(",", ""))
    assert 0.7 < estimate / (len(model.requests[0].text) / 4) < 1.5
    assert [candidate["rule"] for candidate in engrain.json("candidates")] == [RULE]
    assert Path(paths.config_file()).read_text() == before


@pytest.mark.parametrize(
    ("config", "projects"),
    [
        ("# Mine\n", "deep"),
        ("[assist]\n# Mine\ndaily_calls = 5\n\n[notify]\nenabled = false\n", "deep"),
        ('assist.provider = "off"  # Mine\n', "deep"),
        ('[assist]\nprojects = "all"  # Mine\n', "all"),
    ],
)
def test_it_picks_the_cli_on_path_that_wrote_most_and_keeps_the_settings(engrain, repo, config, projects):
    finish_sessions(repo, 1)
    finish_sessions(repo, 2, Codex)
    finish_sessions(repo, 3, Gemini)
    calls = {name: fake_program(name, "exit 1") for name in ("claude", "codex")}
    configure(config)
    linked = Path(paths.config_file()).rename(Path.home() / "dotfile")
    Path(paths.config_file()).symlink_to(linked)
    said = engrain("setup", "--deep", "--yes").err
    assist = load_settings().assist
    assert (assist.provider, assist.projects, "# Mine" in linked.read_text()) == ("codex", projects, True)
    assert ("other projects" in said) == (projects == "all")
    assert (bool(calls["codex"]()), calls["claude"]()) == (True, [])
    assert Path(paths.config_file()).is_symlink()


def test_an_agent_that_wrote_no_session_is_not_sent_any(engrain, repo):
    finish_sessions(repo, 1, Codex)
    calls = fake_program("claude")
    assert "assist.provider" in engrain("setup", "--deep", "--yes", code=1).err
    assert (calls(), engrain.counts()["enabled"], load_settings().assist.provider) == ([], True, "off")


def test_a_no_sends_and_sets_nothing(engrain, repo):
    finish_sessions(repo, 3)
    calls = fake_program("claude")
    terminal = at_the_question().press("\n", after="")
    assert terminal.finish() == 0
    said = " ".join(terminal.text.split())
    assert all(part in said for part in ("Claude Code's model", "tokens for 3 sessions"))
    assert (calls(), Path(paths.config_file()).exists()) == ([], False)


def test_a_yes_reads_and_opens_the_review(engrain, model):
    terminal = at_the_question().press("y\n", after="").see("of 3 sessions").see(RULE).press("a")
    assert terminal.finish() == 0
    assert [rule["text"] for rule in engrain.json("rules")] == [RULE]


@pytest.mark.parametrize("interrupted", [True, False], ids=["ctrl-c", "failure"])
def test_a_reading_that_stops_loses_nothing_and_setup_finishes(engrain, model, service_manager, interrupted):
    service_manager("exit 0")
    finds = model.answer
    model.answer = lambda request: model.free.wait() and Raw(400)
    model.free.clear()
    terminal = at_the_question().press("y\n", after="")
    until(lambda: model.requests)
    if interrupted:
        terminal.press("\x03", after="of 3 sessions")
    else:
        model.free.set()
    assert terminal.finish() == 0
    assert service_state().installed
    assert "The service reads the rest later" in terminal.text
    model.answer = finds
    model.free.set()
    assert engrain.json("consolidate", "--force")["read_sessions"] == 3


@pytest.fixture
def three(home):
    os.chdir(home)
    return [slip_in(repository(home / "code" / name)) for name in ("cart", "mail", "tax")]


def test_from_home_it_lists_the_projects_and_takes_those_chosen(engrain, three):
    terminal = Terminal("setup").see("1 session").press("9\n", after="Enter for all:")
    terminal.see("Give numbers from 1 to 3").press("1 3\n", after="all:").press("y\n", after="Go ahead?")
    terminal.see("Read 2 sessions").press("q")
    assert terminal.finish() == 0
    assert [row["path"] for row in engrain.json("status")["projects"]] == [str(three[0]), str(three[2])]
    assert "mail" not in engrain("review").err


def test_three_questions_lead_to_the_first_card_and_consent_is_for_each_project(engrain, three):
    for project in three:
        Claude(project).typed(f"and what about the changelog of {project.name}?")
    with reader() as model:
        model.configure(projects="deep")
        terminal = Terminal("setup").press("\n", after="Enter for all:").press("y\n", after="Go ahead?")
        terminal.press("2\n", after="or numbers]").see("Use `python3`").press("q")
        assert terminal.finish() == 0
        assert [row["deep"] for row in engrain.json("status")["projects"]] == [False, True, False]
        sent = "".join(request.text for request in model.requests)
    assert [project.name for project in three if f"of {project.name}" in sent] == ["mail"]
    assert [project.name for project in three if f"{project.name}.py" in sent] == ["mail"]


def test_in_a_project_it_mentions_the_others_once(engrain, three):
    assert "mail (1 session), tax (1 session)" in engrain("setup", "--yes", "--project", three[0]).err
    assert "Not watched" not in engrain("review").err
    assert len(engrain.json("status")["projects"]) == 1


def test_uninstall_takes_everything_out_and_says_what_stays(engrain, repo, home, service_manager):
    service_manager("exit 0")
    engrain("setup", "--yes")
    engrain("remember", "Use pnpm, not npm.", "--target", "claude", "--yes")
    assert "--yes" in engrain("uninstall", code=1).err
    assert service_state().installed
    said = engrain("uninstall", "--yes").out
    assert all(part in said for part in ("What stays", ".claude/rules/engrain.md", "--purge"))
    assert not service_state().installed
    assert not any(row["connected"] for row in engrain.json("agents", "list"))
    assert len(engrain.json("rules")) == 1


def test_purge_deletes_our_data_and_nothing_else(engrain, repo, tmp_path):
    engrain("enable", "--afc")
    engrain("remember", "Use pnpm, not npm.", "--target", "claude", "--yes")
    with closing(open_database()) as db:
        run_daily(db, load_settings(), clock.now())
    configure("")
    Standing().add(Shown(Notice("1 candidate to review", "Use pnpm.", repo)))
    put(tmp_path / "state/review/3fa9c1d2.sh", "#!/bin/sh\n")
    theirs = [tmp_path / "state/notes.txt", tmp_path / "state/backups/photos.zip"]
    for path in theirs:
        path.write_text("mine")
    assert engrain.json("uninstall", "--purge", "--yes")["stays"]["data"] == []
    assert {path for path in (tmp_path / "state").rglob("*") if path.is_file()} == set(theirs)
    assert (list(tree(repo)), (repo / ".engrain").exists()) == ([".claude/rules/engrain.md"], False)


def test_purge_leaves_what_git_tracks(engrain, repo):
    engrain("enable", "--afc")
    shared = engrain.queue(failures())
    put(repo / ".engrain/notes/team.md", "Ours.\n")
    git("add", "--force", shared, ".engrain/notes", ".claude")
    git("commit", "-qm", "Share the queue")
    engrain("remember", "Use pnpm, not npm.", "--target", "agents", "--yes")
    put(repo / ".engrain/notes/scratch.md", "Left over.\n")
    engrain("uninstall", "--purge", "--yes")
    assert git("status", "--porcelain", "--ignored") == "?? AGENTS.md\n"


def test_uninstall_with_nothing_installed_makes_nothing(engrain, tmp_path):
    engrain("uninstall", "--purge")
    assert not (tmp_path / "state").exists()
