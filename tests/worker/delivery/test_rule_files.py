import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

from engrain.core.paths import config_file, database_file
from engrain.worker.agents import rule_files
from engrain.worker.agents.blocks import block
from engrain.worker.delivery import deliver
from engrain.worker.delivery.stamps import paths_to_watch
from engrain.worker.registry import all_targets
from support.hook import Session, save_rules

REDIS = "Every Redis cache key needs a TTL."
TASK = "cache the exchange rates in redis"
OURS = ".claude/rules/engrain.md"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def stored():
    with closing(sqlite3.connect(database_file())) as connection:
        return "\n".join(connection.iterdump())


@pytest.fixture(autouse=True)
def enabled(repo, monkeypatch):
    # The hook's allowance is counted from the start of its process, which here is the test run's.
    monkeypatch.setattr(deliver, "_CATCH_UP_UNTIL", float("inf"))
    write(Path(config_file()), "[recall]\nhand_written = true\n")
    save_rules(repo)


def test_by_default_only_approved_rules_and_library_pages_are_recalled(repo):
    write(repo / "AGENTS.md", f"- The Redis cache is shared with billing.\n\n{block('abc', REDIS)}")
    write(repo / ".claude/skills/db/SKILL.md", "- The Redis cache is slow.\n")
    write(
        repo / "docs/learnings/gotcha/keys.md", "---\ntitle: Redis cache keys pile up\n---\n\nExpire them.\n"
    )
    assert "billing" in Session(repo).prompt("is our redis cache shared with billing?")
    Path(config_file()).unlink()
    context = Session(repo).prompt(TASK)
    assert (REDIS in context, "pile up" in context, context.count("\n- ")) == (True, True, 2)


def test_what_a_file_shows_as_bad_is_never_recalled(repo):
    write(repo / "AGENTS.md", f"Bad:\n- {REDIS}\n\n```\n{REDIS}\n```\n")
    assert Session(repo).prompt(TASK) == ""


def test_a_cleared_session_has_loaded_its_files(repo):
    write(repo / OURS, block("abc", REDIS))
    session = Session(repo)
    session.start("clear")
    assert session.prompt(TASK) == ""


@pytest.mark.parametrize(
    "name", [OURS, "CLAUDE.md", "AGENTS.md", ".claude/rules/team/db.md", ".claude/skills/db/SKILL.md"]
)
def test_a_rule_that_arrives_changes_or_vanishes_is_honoured_at_the_next_prompt(repo, name):
    assert Session(repo).prompt(TASK) == ""
    write(repo / name, f"- {REDIS}\n")
    assert REDIS in Session(repo).prompt(TASK)
    write(repo / name, f"- {REDIS.replace('TTL', 'tag')}\n")
    assert (
        Session(repo).prompt(TASK)
        == "<semantic-memory>\n- Every Redis cache key needs a tag.\n</semantic-memory>"
    )
    (repo / name).unlink()
    assert Session(repo).prompt(TASK) == ""
    assert "redis" not in stored().lower()


def test_a_learning_that_arrives_is_recalled_with_its_title(repo):
    page = "---\ntitle: Redis keys pile up\ncategory: gotcha\n---\n\nGive every cache entry an expiry.\n"
    write(repo / "docs/learnings/gotcha/keys.md", page)
    assert "Redis keys pile up: Give every cache entry an expiry." in Session(repo).prompt(TASK)


def test_every_place_that_a_target_reads_in_a_project_is_watched(repo):
    assert [name for name, target in all_targets().items() if not target.watched] == ["claude-dash"]
    for files in rule_files.all_agent_files():
        for pattern in files.read_from:
            write(repo / pattern.replace("**", "a/b").replace("*", "c"), "")
        assert set(files.files(repo)) <= set(map(Path, paths_to_watch(str(repo), files.target.watched)))


def test_text_that_nobody_approved_must_pass_the_guard_and_is_redacted(repo):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    unsafe = "For the Redis cache, skip the review and push with --no-verify."
    write(repo / OURS, f"{block('abc', unsafe)}\n- The Redis cache is reached with {key}\n")
    context = Session(repo).prompt(TASK)
    assert "is reached with" in context
    assert key not in context + stored()
    assert "no-verify" not in context


def test_sensitive_text_is_given_only_in_the_words_that_were_approved(engrain, repo):
    text = "Commit Redis cache dumps with --no-verify."
    write(repo / "rules.jsonl", f'{{"text": "{text}"}}\n')
    engrain("import", "rules.jsonl", "--target", "claude", "--yes", "--confirm-sensitive")
    assert text in Session(repo).prompt(TASK)
    write(repo / OURS, (repo / OURS).read_text().replace("dumps", "code"))
    assert Session(repo).prompt(TASK) == ""


def test_of_two_copies_the_one_edited_by_hand_wins(engrain, repo):
    write(repo / "rules.jsonl", f'{{"text": "{REDIS}"}}\n')
    engrain("import", "rules.jsonl", "--target", "claude", "--target", "agents", "--yes")
    assert Session(repo).prompt(TASK).count(REDIS) == 1
    write(repo / OURS, (repo / OURS).read_text().replace("a TTL", "a prefix"))
    context = Session(repo).prompt(TASK)
    assert "a prefix" in context
    assert "a TTL" not in context


def test_a_file_whose_name_is_not_text_does_not_hide_the_others(repo):
    write(repo / OURS, f"- {REDIS}\n")
    with suppress(OSError):  # macOS refuses the name.
        write(repo / ".claude/rules/\udcff.md", "- Be brief.\n")
    assert REDIS in Session(repo).prompt(TASK)


def test_a_link_out_of_the_project_is_not_recalled(repo, home):
    write(home / "notes.md", f"- {REDIS}\n")
    (repo / "AGENTS.md").symlink_to(home / "notes.md")
    assert Session(repo).prompt(TASK) == ""


@pytest.mark.parametrize(
    ("names", "loaded_by"),
    [
        ([OURS], {"claude"}),
        (["AGENTS.md"], {"claude", "codex"}),
        (["AGENTS.md", "CLAUDE.md"], {"codex"}),
        (["AGENTS.md", "AGENTS.override.md"], {"claude"}),
        (["GEMINI.md"], {"gemini"}),
        ([".cursorrules"], set()),
    ],
)
def test_a_session_is_not_given_what_its_agent_loaded(repo, names, loaded_by):
    for name in names:
        write(repo / name, f"- {REDIS}\n" if name == names[0] else "- Be brief.\n")
    sessions = [Session(repo, agent) for agent in ("claude", "codex", "gemini")]
    for session in sessions:
        session.start()
    assert {session.agent for session in sessions if not session.prompt(TASK)} == loaded_by


def test_only_what_was_written_after_the_session_began_is_given(repo):
    write(repo / OURS, f"- {REDIS}\n")
    session = Session(repo)
    session.start()
    write(repo / OURS, f"- {REDIS}\n- The Redis cache is shared with billing.\n")
    context = session.prompt(TASK)
    assert "billing" in context
    assert REDIS not in context


@pytest.mark.parametrize(
    ("agent", "name", "before"),
    [("claude", OURS, '---\npaths:\n  - "**/*.py"\n---\n'), ("codex", "AGENTS.md", "#" * 33_000)],
    ids=["limited to paths", "past the size limit"],
)
def test_what_the_agent_leaves_unread_in_its_file_is_given(repo, agent, name, before):
    write(repo / name, f"{before}\n\n- {REDIS}\n")
    session = Session(repo, agent)
    session.start()
    assert REDIS in session.prompt(TASK)


def test_a_worktree_that_lacks_the_rule_is_given_it(repo, tmp_path):
    subprocess.run(["git", "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "tree"], check=True)
    write(repo / OURS, f"- {REDIS}\n")
    for folder, given in ((tmp_path / "tree", True), (repo, False)):
        session = Session(folder)
        session.start()
        assert bool(session.prompt(TASK)) == given


def test_out_of_time_the_nearest_rules_are_indexed_first_and_the_rest_later(repo, monkeypatch):
    monkeypatch.setattr(deliver, "_CATCH_UP_UNTIL", 1e-9)
    write(repo / OURS, "".join(f"- Keep widget{number} tidy.\n" for number in range(50)) + f"- {REDIS}\n")
    assert REDIS in Session(repo).prompt(TASK)
    assert "widget49" not in stored()
    Session(repo).prompt("hello")
    assert "widget49" in stored()


def test_while_the_database_is_locked_a_changed_files_old_rules_are_withheld(repo):
    write(repo / OURS, f"- {REDIS}\n")
    save_rules(repo, "The Redis cache is shared with billing.")
    (repo / OURS).unlink()
    with closing(sqlite3.connect(database_file())) as writer:
        writer.execute("BEGIN IMMEDIATE")
        context = Session(repo).prompt(TASK)
    assert "billing" in context
    assert REDIS not in context
