"""Which transcripts are a project's, and which folders show new ones."""

import hashlib
import json
import os
import shutil
import subprocess

import pytest

from engrain.core.model import Project
from engrain.worker.agents.claude import transcript as claude
from engrain.worker.agents.codex import transcript as codex
from engrain.worker.agents.gemini import transcript as gemini
from engrain.worker.registry import all_sources
from engrain.worker.sessions import files
from support.transcripts import (
    CLIENTS,
    WITH_FILES,
    Claude,
    Codex,
    Gemini,
    lay_out_recording,
    read_all,
)

RULE = "Never edit the generated client by hand."


def git(*arguments):
    subprocess.run(["git", *map(str, arguments)], check=True, capture_output=True)


def new_repository(path):
    git("init", path)
    return path


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("name", ["my shop", "shop.v2_old", "café 店"])
def test_odd_paths_and_their_subfolders_are_found(tmp_path, client, name):
    root = new_repository(tmp_path / name)
    client(root).typed(RULE)
    client(root / "src/cart").typed(RULE)
    assert len(read_all(root).observations) == 2


@pytest.mark.parametrize("client", CLIENTS)
def test_nothing_crosses_over_from_a_project_that_looks_alike(tmp_path, client):
    root = new_repository(tmp_path / "my-shop")
    for other in ("my.shop", "my-shop-admin", "my/shop", "elsewhere/my-shop", "my-shop/vendor/nested"):
        client(new_repository(tmp_path / other)).typed(RULE)
    own = client(root).typed("Hello")
    assert all_sources()[client.__name__.lower()].find(Project(root)) == [own.path]


@pytest.mark.parametrize("client", CLIENTS)
def test_work_in_a_deleted_worktree_counts_for_its_repository(repo, tmp_path, client):
    tree = tmp_path / "feature"
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", tree)
    client(tree).typed(RULE)
    git("worktree", "remove", tree)
    assert len(read_all(Project(repo, worktrees=(tree,))).observations) == 1


def test_a_slug_that_claude_cut_short_is_found(tmp_path, home):
    root = new_repository(tmp_path / ("deep" * 30) / ("deeper" * 20))
    session = Claude(root)
    session.path = home / ".claude/projects" / f"{session.path.parent.name[:200]}-1x9kq2" / session.path.name
    session.typed(RULE)
    assert claude.find(Project(root)) == [session.path]


def test_each_records_own_folder_decides(repo, tmp_path):
    other = new_repository(tmp_path / "other")
    Claude(repo).typed("Hello").typed(RULE, cwd=str(other))
    Codex(repo).ran("tox", "bash: tox: command not found", 127, workdir=str(other))
    Codex(repo).record("turn_context", cwd=str(other)).typed(RULE)
    reading = read_all(repo)
    assert (reading.observations, reading.ignored["work in another project"]) == ([], 3)


def test_the_folder_is_found_behind_a_huge_first_prompt(repo):
    session = Claude(repo / "src").typed([{"type": "image", "data": "A" * 300_000}])
    assert claude.find(Project(repo)) == [session.path]


@pytest.mark.parametrize("named_by", ["registry", "hash"])
def test_gemini_chats_without_a_root_note_are_found(repo, home, named_by):
    folder = Gemini(repo).typed(RULE).path.parents[1]
    (folder / ".project_root").unlink()
    assert gemini.find(Project(repo)) == []
    if named_by == "registry":
        (home / ".gemini/projects.json").write_text(json.dumps({"projects": {str(repo): folder.name}}))
    else:
        folder.rename(folder.with_name(hashlib.sha256(bytes(repo)).hexdigest()))
    assert len(read_all(repo).observations) == 1


def test_the_clients_own_variables_move_their_folders(repo, home, tmp_path):
    for client in CLIENTS:
        client(repo).typed(RULE)
    moved = shutil.move(home, tmp_path / "moved")
    os.environ.update(
        CLAUDE_CONFIG_DIR=f"{moved}/.claude", CODEX_HOME=f"{moved}/.codex", GEMINI_CLI_HOME=str(moved)
    )
    assert len(read_all(repo).observations) == 3


@pytest.mark.parametrize("client", WITH_FILES)
def test_a_pipe_named_like_a_transcript_is_passed_over(repo, client):
    session = client(repo).typed(RULE)
    os.mkfifo(session.path.with_name("pipe.jsonl"))
    assert all_sources()[client.__name__.lower()].find(Project(repo)) == [session.path]


def test_a_second_search_opens_only_new_files(repo, monkeypatch):
    Codex(repo)
    codex.find(Project(repo))
    opened, first_cwd = [], files._first_cwd
    monkeypatch.setattr(files, "_first_cwd", lambda path: opened.append(path) or first_cwd(path))
    new = Codex(repo)
    assert len(codex.find(Project(repo))) == 2
    assert opened == [str(new.path)]


@pytest.mark.parametrize(
    "name", ["claude/edge-cases", "codex/edge-cases", "gemini/edge-cases", "copilot/headless"]
)
def test_every_live_transcript_lies_in_a_watched_folder(repo, name):
    lay_out_recording(name, repo)
    source = all_sources()[name.partition("/")[0]]
    assert {path.parent for path in source.find(Project(repo))} <= set(source.folders(Project(repo)))


def test_old_sessions_add_no_watches(repo):
    before = claude.folders(Project(repo))
    for _ in range(5):
        os.utime(Claude(repo).typed("Hello").path, (0, 0))
    assert claude.folders(Project(repo)) == before
