"""The samples through the command line: from each tool's queue to its rule file, and back."""

import json
import os
import subprocess

import pytest

from engrain.core.git import git
from support.cli import Engrain, tree
from support.formats import put
from support.samples import SAMPLE_NOW, lay_out

AFC_QUEUE = ".claude/.afc-learner-queue.jsonl"
SPECWRIGHT_QUEUE = ".specwright/state/learning-queue.jsonl"
LEARNING = "## [LRN-20260310-001] correction\n\n**Status**: pending\n\n### Summary\n{}\n\n### Metadata\n{}\n"


@pytest.fixture
def start(tmp_path, home):
    def start(sample=None, name="corner-shop", *flags):
        os.environ["ENGRAIN_NOW"] = SAMPLE_NOW.isoformat()
        project = (tmp_path / name).resolve()
        project.mkdir()
        git(project, "init")
        os.chdir(project)
        if sample:
            lay_out(sample, project, home)
        engrain = Engrain(project)
        engrain("enable", *flags)
        return engrain

    return start


def candidates(engrain):
    engrain("consolidate", "--force")
    return engrain.json("candidates", "--all")


def holding(found, words):
    (candidate,) = (
        one for one in found if any(words in (seen["text"] or seen["command"]) for seen in one["evidence"])
    )
    return candidate


def test_specwright_gives_its_groups_and_scores(start):
    engrain = start("specwright")
    assert sorted((one["score"], one["count"], one["state"]) for one in candidates(engrain)) == [
        (6, 3, "ready"),
        (9, 3, "documented"),
        (10.5, 3, "ready"),
        (11, 4, "ready"),
    ]
    assert engrain.counts()["malformed"] == 1


@pytest.mark.parametrize(
    ("sample", "project", "expected"),
    [
        (
            "afc",
            "ledger-tools",
            {"Always use pathlib": (3, "ready"), "unit tests": (3, "ready"), "UTC": (1, "documented")},
        ),
        (
            "rsid",
            "orders",
            {
                "npm cache": (3, "ready"),
                "through a port": (3, "ready"),
                "green build": (2, "watching"),
                "typo": (2, "watching"),
            },
        ),
        ("claude-dash", "corner-shop", {"pnpm": (3, "ready"), "compose service": (2, "watching")}),
        ("claude-dash", "trail-map", {"dayjs": (2, "watching")}),
        ("claude-reflect", "ledger-tools", {"use uv": (3, "ready"), "generated/": (2, "ready")}),
    ],
)
def test_each_sample_gives_its_groups_with_near_misses_apart(start, sample, project, expected):
    found = candidates(start(sample, project))
    groups = {words: holding(found, words) for words in expected}
    assert {words: (one["count"], one["state"]) for words, one in groups.items()} == expected


def test_afcs_oddities_need_their_own_consent(start):
    engrain = start("afc")
    found = candidates(engrain)
    assert holding(found, "tabs over spaces")["conflicts"][0]["path"].endswith("CLAUDE.md")
    forbidden = holding(found, "bypass")
    assert (forbidden["sensitive"], forbidden["rule"]) == (True, None)
    hooks = ("approve", holding(found, "React hooks")["id"], "--yes", "--text", "Start React hooks with use.")
    assert "--confirm-sensitive" in engrain(*hooks, code=1).err
    engrain(*hooks, "--confirm-sensitive")
    assert engrain.counts()["ignored"] == {"vague": 3}


def test_one_lesson_in_three_formats_is_one_candidate_and_leaves_them_all(start, home):
    engrain = start()
    project = engrain.project
    put(project / AFC_QUEUE, '{"excerpt":"use uv instead of pip","timestamp":"2026-03-09T08:00:00Z"}\n')
    entry = {"message": "no, use uv not pip", "timestamp": "2026-03-11T08:00:00Z", "project": str(project)}
    reflect = put(home / ".claude/learnings-queue.json", json.dumps([entry]))
    notes = put(project / ".learnings/LEARNINGS.md", LEARNING.format("Use uv rather than pip.", ""))
    (candidate,) = candidates(engrain)
    assert (candidate["count"], candidate["state"]) == (3, "ready")
    before = tree(project), tree(home)

    engrain("approve", candidate["id"], "--yes", "--text", "Install with uv.")
    assert ((project / AFC_QUEUE).read_text(), reflect.read_text()) == ("", "[]")
    assert "**Promoted**: .claude/rules/engrain.md" in notes.read_text()
    engrain("undo", "--yes")
    assert (tree(project), tree(home)) == before


def test_a_recurrence_count_that_rises_makes_an_entry_ready(start):
    engrain = start()
    for count, state in ((2, "watching"), (3, "ready")):
        entry = LEARNING.format("The sandbox has no IPv6.", f"- Recurrence-Count: {count}")
        put(engrain.project / ".learnings/LEARNINGS.md", entry)
        assert [(one["count"], one["state"]) for one in candidates(engrain)] == [(count, state)]


@pytest.mark.parametrize(
    ("sample", "words", "rule_file"),
    [
        ("specwright", "prisma", "patterns.md"),
        ("afc", "unit tests", "afc-learned.md"),
        ("rsid", "through a port", "SKILL.md"),
        ("claude-dash", "pnpm", "learned_patterns.json"),
    ],
)
@pytest.mark.parametrize("windows", [False, True])
def test_approve_then_undo_restores_every_file(start, home, sample, words, rule_file, windows):
    engrain = start(sample)
    for root in (engrain.project, home / ".claude-dash") if windows else ():
        for name, data in tree(root).items():
            put(root / name, data.decode().replace("\n", "\r\n").encode("utf-16"))
    candidate = holding(candidates(engrain), words)
    before = tree(engrain.project), tree(home)

    engrain("approve", candidate["id"], "--yes", "--text", "Mind the gap.")
    (rule,) = (rule for rule in engrain.json("rules") if rule["text"] == "Mind the gap.")
    assert rule["path"].endswith(rule_file)
    assert candidate["id"] not in [one["id"] for one in candidates(engrain)]

    engrain("undo", "--yes")
    assert (tree(engrain.project), tree(home)) == before
    assert holding(candidates(engrain), words)["count"] == candidate["count"]


@pytest.mark.parametrize(
    ("sample", "first", "second"),
    [
        ("specwright", "prisma", "vitest"),
        ("afc", "unit tests", "Always use pathlib"),
        ("rsid", "through a port", "npm cache"),
        ("claude-dash", "pnpm", "compose service"),
    ],
)
def test_undoing_an_earlier_approval_keeps_a_later_one(start, sample, first, second):
    engrain = start(sample)
    found = candidates(engrain)
    earlier, later = holding(found, first), holding(found, second)
    engrain("approve", earlier["id"], "--yes", "--text", "Mind the gap.")
    engrain("approve", later["id"], "--yes", "--text", "Water the plants.")
    engrain("undo", earlier["id"], "--yes")
    assert [rule["text"] for rule in engrain.json("rules")] == ["Water the plants."]
    assert holding(candidates(engrain), first)["count"] == earlier["count"]
    assert not engrain.counts()["problems"]


@pytest.mark.parametrize(
    ("queue", "field", "cap"), [(SPECWRIGHT_QUEUE, "command", 100), (AFC_QUEUE, "excerpt", 50)]
)
def test_a_full_queue_is_a_warning_until_it_is_drained(start, queue, field, cap):
    engrain = start()
    lines = (json.dumps({field: "always run make", "timestamp": 1773000000 + n}) + "\n" for n in range(cap))
    path = put(engrain.project / queue, "".join(lines))
    assert "--drain" in engrain.counts()["warnings"][0]
    engrain("enable", "--drain")
    (candidate,) = candidates(engrain)
    assert (path.read_text(), candidate["count"], engrain.counts()["warnings"]) == ("", cap, [])
    engrain("dismiss", candidate["id"], "--yes")
    if queue == SPECWRIGHT_QUEUE:
        assert len(path.with_name("learning-dismissed.jsonl").read_text().splitlines()) == cap


def test_shell_writers_lose_no_line_while_afcs_queue_is_drained(start):
    engrain = start(None, "corner-shop", "--drain")
    queue = put(engrain.project / AFC_QUEUE, "")
    script = """for n in $(seq 40); do echo '{"excerpt":"always run job '$1-$n'"}' >> "$2"; date >&2; done"""
    writers = [
        subprocess.Popen(["sh", "-c", script, "-", str(n), queue], stderr=subprocess.DEVNULL)
        for n in range(8)
    ]
    while any(writer.poll() is None for writer in writers):
        engrain("consolidate", "--force")
    engrain("consolidate", "--force")
    archived = (engrain.project / ".engrain/afc-archive-202603.jsonl").read_text().splitlines()
    assert len(archived) == len(set(archived)) == engrain.counts()["observations"] == 320


def test_with_nothing_pending_review_offers_what_git_history_repeats(start):
    engrain = start()
    for number in range(3):
        for message, call in (("Add a step", "print"), ("fix: quieter output", "logger.info")):
            put(engrain.project / f"step{number}.py", f"{call}(total)\n")
            git(engrain.project, "add", "*.py")
            git(engrain.project, "commit", "-m", message)
    shown = engrain("review", "--dry-run").out
    assert "git-history" in shown
    assert "logger.info" in shown


def test_afc_is_switched_on_and_off(start):
    engrain = start(None, "corner-shop", "--afc")
    assert list(tree(engrain.project)) == [".claude/afc/learner.json"]
    engrain("disable")
    assert tree(engrain.project) == {}


def test_a_file_that_does_not_parse_is_shown_and_holds_up_no_decision(start):
    engrain = start("rsid")
    candidate = holding(candidates(engrain), "through a port")
    memory = put(engrain.project / "instructions/improvements/memory.yaml", 'memories:\n- task: "half')
    engrain("consolidate", "--force", code=None)
    assert "memory.yaml, line 2" in engrain("status", code=3).out
    engrain("approve", candidate["id"], "--yes", "--text", "Pass effects in through a port.")
    assert memory.read_text() == 'memories:\n- task: "half'
