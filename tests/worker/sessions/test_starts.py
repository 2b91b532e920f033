"""Where each agent says that its sessions began."""

import pytest

from engrain.worker.registry import all_sources
from engrain.worker.sessions.starts import Start
from support.transcripts import CLIENTS, Claude, Codex, lay_out_recording


def starts(client):
    return sorted(all_sources()[client.__name__.lower()].starts())


@pytest.mark.parametrize("client", CLIENTS)
def test_each_session_is_listed_with_its_folder(tmp_path, client):
    folders = [tmp_path / "café", tmp_path / "shop", tmp_path / "shop"]
    assert starts(client) == []
    for folder in folders:
        client(folder).typed("Hello")
    assert [start.folder for start in starts(client)] == list(map(str, folders))


def test_sub_agents_are_not_sessions(repo):
    lay_out_recording("claude/interactive", repo)
    Codex(repo, source={"subagent": "review"})
    assert (starts(Claude), starts(Codex)) == ([Start(str(repo))], [])


def test_a_record_may_name_the_repository(repo, tmp_path):
    gone = tmp_path / "gone"
    Codex(gone, git={"repository_url": "git@example.invalid:acme/shop.git", "commit_hash": "abc123"})
    Claude(gone).write({"type": "worktree-state", "worktreeSession": {"originalCwd": str(repo)}}).typed("Hi")
    assert starts(Codex) == [Start(str(gone), "git@example.invalid:acme/shop.git", "abc123")]
    assert starts(Claude) == [Start(str(gone), checkout=str(repo))]
