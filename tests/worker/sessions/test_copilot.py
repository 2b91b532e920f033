"""What only Copilot CLI's transcripts do."""

import shutil

from engrain.core.model import Type, Voice
from engrain.worker.registry import all_sources
from engrain.worker.sessions.starts import Start
from support.transcripts import Copilot, read_all

RULE = "Never edit the generated client by hand."
MISSING = "bash: python: command not found"


def found(repo):
    whole = read_all(repo).observations
    assert read_all(repo, lines_at_once=1).observations == whole
    return [one.text if one.type is Type.CORRECTION else (one.command, one.resolution) for one in whole]


def test_a_slow_command_is_followed_until_it_ends(repo):
    session = Copilot(repo).ran("python app.py", MISSING, 127)
    session.used(
        "bash", {"command": "python3 app.py"}, "<command with shellId: 3 is still running after 30 seconds.>"
    )
    assert found(repo) == [("python app.py", "")]
    session.used("read_bash", {"shellId": "3"}, "done\n<shellId: 3 completed with exit code 0>")
    assert found(repo) == [("python app.py", "python3 app.py")]


def test_an_older_session_has_its_folder_and_its_exit_status_elsewhere(repo):
    session = Copilot(repo)
    session.path.unlink()
    session.path.with_name("workspace.yaml").write_text(f"id: {session.id}\ncwd: {repo}\n")
    session.record("session.start").used(
        "bash", {"command": "python a.py"}, f"{MISSING}\n<exited with exit code 127>"
    )
    assert found(repo) == [("python a.py", "")]


def test_a_session_that_names_no_folder_is_only_counted(engrain, repo):
    session = Copilot(repo)
    session.path.unlink()
    session.record("session.start").typed(RULE)
    assert (found(repo), engrain.json("scan")["unreadable_files"]) == ([], 1)


def test_work_after_a_move_to_another_project_is_left_out(repo, tmp_path):
    session = Copilot(repo).record("session.context_changed", cwd=str(tmp_path)).typed("Always be brief.")
    session.record("session.resume", context={"cwd": str(repo)}).typed(RULE)
    assert found(repo) == [RULE]


def test_a_fork_doubles_nothing(repo):
    folder = Copilot(repo).typed(RULE).path.parent
    shutil.copytree(folder, folder.with_name("fork"))
    assert found(repo) == [RULE]


def test_a_script_neither_repeats_itself_nor_asks_for_a_rule(repo):
    for _ in range(3):
        session = Copilot(repo).typed("remember: answer in one line")
        session.record("system.message", content="You are running in non-interactive mode and cannot ask.")
    assert [one.voice for one in read_all(repo).observations] == [Voice.OVERHEARD]


def test_a_session_in_a_folder_that_is_gone_names_its_repository(tmp_path):
    Copilot(tmp_path / "gone", repository="acme/shop", headCommit="abc123")
    assert list(all_sources()["copilot"].starts()) == [Start(str(tmp_path / "gone"), "acme/shop", "abc123")]
