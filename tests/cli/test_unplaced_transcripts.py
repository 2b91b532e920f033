"""A transcript that does not say whose it is still shows in `scan`."""

import hashlib
import os

import pytest

from support.projects import repository, slip_in
from support.transcripts import Claude, Codex, Copilot, Cursor, Gemini, folder_for


def gemini_chat_without_note(folder, hashed):
    """Under the folder's name, with `hashed` as the path in its header."""
    chat = Gemini(folder).typed("Always run make tidy before committing.").path
    digest = hashlib.sha256(os.fsencode(hashed)).hexdigest() if hashed else ""
    chat.write_text(chat.read_text().replace('"0"', f'"{digest}"', 1))
    (chat.parents[1] / ".project_root").unlink()
    return chat.parents[1].rename(chat.parents[2] / folder.name)


def damage(agent, folder):
    if agent == "gemini":
        gemini_chat_without_note(folder, None)
        return
    names = {"opencode": "opencode.db", "codex": "rollout-1.jsonl.zst", "copilot": "1/events.jsonl"}
    path = folder_for(agent, folder) / names.get(agent, "1.jsonl")
    path.parent.mkdir(parents=True)
    path.write_bytes(b"\x89PNG\n\x00\x01\n" * 100)


def counts(engrain, *options):
    scanned = engrain.json("scan", *options)
    return scanned["sessions"], scanned["sessions_elsewhere"], scanned["unreadable_files"]


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot", "cursor", "gemini", "opencode"])
def test_a_damaged_transcript_is_counted_once_with_or_without_projects(engrain, home, agent):
    os.chdir(home)
    damage(agent, home / "gone")
    assert (counts(engrain), "1 transcript could not be read" in engrain("scan").out) == ((0, 0, 1), True)
    for command in (["setup"], ["enable", "--all"]):
        assert "1 transcript" in engrain(*command, "--yes", code=1).err
    for name in ("cart", "mail"):
        slip_in(repository(home / name))
    assert counts(engrain) == (2, 0, 1)
    assert engrain("scan").err.count("warning") <= 1


def test_an_empty_session_is_not_damaged_and_one_of_a_lost_folder_is_left_out(engrain, home):
    os.chdir(home)
    Claude(home / "shop").write({"type": "permission-mode", "sessionId": "one in which nothing was said"})
    for client in (Codex, Copilot):
        client(home / "shop").path.write_text("")
    Cursor(home / "gone").typed("Hello")
    assert counts(engrain) == (0, 1, 0)


def test_a_gemini_chat_without_its_note_is_placed_by_its_hash(engrain, repo, home):
    gemini_chat_without_note(repo, repo)
    assert (counts(engrain), counts(engrain, "--all")) == ((1, 0, 0), (0, 1, 0))
    assert counts(engrain, "--project", repository(home / "other/shop")) == (0, 0, 0)
    engrain("enable")
    assert counts(engrain, "--all") == (1, 0, 0)


def test_a_gemini_chat_with_only_a_name_is_counted_and_read_once_it_is_noted(engrain, repo):
    folder = gemini_chat_without_note(repo, None)
    assert (counts(engrain), ".project_root" in engrain("scan").err) == ((0, 0, 1), True)
    engrain("enable", "--transcripts")
    engrain("consolidate", "--force", code=None)
    (folder / ".project_root").write_text(str(repo))
    engrain("consolidate", "--force")
    assert engrain.json("status")["projects"][0]["unreadable_files"] == 0
    assert engrain.counts()["observations"] == 1
