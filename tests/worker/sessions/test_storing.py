"""Transcripts through the command line, as they grow."""

import pytest

from support.transcripts import CLIENTS, Claude

MISSING = ("python app.py", "zsh: command not found: python", 127)


def stored(engrain):
    engrain("consolidate", "--force")
    return engrain.json("search", "--in", "observations")


def test_nothing_is_read_without_consent(engrain, repo):
    Claude(repo).ran(*MISSING)
    engrain("enable")
    assert stored(engrain) == []


@pytest.mark.parametrize("client", CLIENTS)
def test_an_error_fixed_in_three_sessions_is_ready(engrain, repo, client):
    for _ in range(3):
        client(repo).ran(*MISSING).ran("python3 app.py")
    engrain("enable", "--transcripts")
    engrain("consolidate", "--force")
    [candidate] = engrain.json("candidates")
    assert (candidate["count"], candidate["sessions"]) == (3, 3)
    assert "python3" in candidate["rule"]


def test_a_fix_that_arrives_in_a_later_read_completes_the_stored_error(engrain, repo):
    engrain("enable", "--transcripts")
    session = Claude(repo).ran(*MISSING)
    assert [bool(found["resolution"]) for found in stored(engrain)] == [False]
    session.ran("python3 app.py")
    assert [found["resolution"] for found in stored(engrain)] == ["python3 app.py"]


def test_one_error_with_five_fixes_gives_no_confident_rule(engrain, repo):
    for fix in ("python3", "uv run", "poetry run python", ".venv/bin/python", "mise exec -- python"):
        Claude(repo).ran(*MISSING).ran(f"{fix} app.py")
    engrain("enable", "--transcripts")
    engrain("consolidate", "--force")
    [candidate] = engrain.json("candidates", "--all")
    assert (candidate["rule"], candidate["state"]) == (None, "watching")


def test_sessions_are_found_by_their_folder_of_work_whatever_their_own_folder_is_called(
    engrain, repo, tmp_path
):
    sessions = [Claude(cwd).ran(*MISSING) for cwd in (repo, repo, tmp_path / "elsewhere")]
    copied = sessions[0].path.parent.with_name("-copied-from-another-machine")
    copied.mkdir()
    for session in sessions:
        session.path.rename(copied / session.path.name)
    assert engrain.json("scan")["sessions"] == 2
