import pytest

from engrain.core.model import Type
from engrain.core.source import Verdict
from support.formats import add, put, read, rule, settle

LEARNINGS = """# Learnings

## [LRN-20260301-A1B] correction

**Logged**: 2026-03-01T09:00:00+02:00
**Priority**: high
**Status**: pending

### Summary

Round once,
after tax.

### Details
Totals drifted.
```md
## Not a heading
**Status**: promoted
```

### Suggested Action
Call `round_total` last.

### Metadata
- Related Files: cart/total.py, `cart/tax.py`
- Pattern-Key: money.round_once
- Recurrence-Count: 3
- Last-Seen: 2026-03-09

---
## Notes for the team

Not part of any entry.
"""
ERRORS = """## [ERR-20260302-001] make
**Status**: resolved
### Summary
The build needs a newer compiler.
### Error
```text
error: unrecognized option -std=c23
```
### Suggested Fix
Set CC=gcc-14.
"""


def entry(summary, status="pending", extra=""):
    return f"## [LRN-20260301-001] insight\n**Status**: {status}\n### Summary\n{summary}\n{extra}\n---\n"


@pytest.fixture
def learnings(repo):
    return put(repo / ".learnings/LEARNINGS.md", LEARNINGS)


def test_each_part_of_an_entry_has_its_field(repo, learnings):
    put(repo / ".learnings/ERRORS.md", ERRORS)
    lesson, error = read("dot-learnings", repo).observations
    assert (lesson.type, lesson.text) == (Type.CORRECTION, "Round once, after tax.")
    assert (lesson.resolution, lesson.source_id) == ("Call `round_total` last.", "LRN-20260301-A1B")
    assert (lesson.topic, lesson.count, lesson.timestamp.day) == ("money.round_once", 3, 9)
    assert lesson.files == ("cart/total.py", "cart/tax.py")
    assert lesson.context.endswith("promoted\n```")
    assert (error.type, error.error) == (Type.ERROR, "error: unrecognized option -std=c23")
    assert error.resolution == "Set CC=gcc-14."


def test_an_entry_keeps_its_key_as_it_recurs(repo, learnings):
    (first,) = read("dot-learnings", repo).observations
    put(learnings, LEARNINGS.replace("Count: 3", "Count: 4").replace("Round once", "Round only once"))
    (again,) = read("dot-learnings", repo).observations
    assert (again.key, again.count) == (first.key, 4)


def test_no_entry_is_lost_to_a_repeated_id_or_an_unclosed_fence(repo, learnings):
    put(learnings, entry("One", extra="### Details\n```") + entry("Two") + entry("Two"))
    assert [seen.text for seen in read("dot-learnings", repo).observations] == ["One", "Two", "Two"]


@pytest.mark.parametrize(
    "section",
    [
        "## 2026-12-03 9:10 AM - Stale quotes\n\n**Category:** correction\n\n**Lesson:** Clear the cache.\n",
        "## Stale quotes (2026-12-03)\n**Category**: correction\n\nClear the cache.\n\nIt goes stale.\n",
    ],
)
def test_an_entry_under_a_heading_of_its_own_is_read_and_promoted(repo, learnings, section):
    put(learnings, entry("One") + section + "## How to use this file\nAdd entries at the end.\n")
    reading = read("dot-learnings", repo)
    _, own = reading.observations
    assert (own.text, own.type, own.timestamp.day) == ("Clear the cache.", Type.CORRECTION, 3)
    assert (reading.ignored, reading.malformed) == ({"no id, date or summary": 1}, [])
    settle("dot-learnings", repo, Verdict.APPROVED, [own])
    assert [seen.text for seen in read("dot-learnings", repo).observations] == ["One"]


@pytest.mark.parametrize("mark", ["# ", "##\u00a0", "### "])
def test_dated_entries_are_read_at_any_level(repo, learnings, mark):
    put(learnings, f"# Learnings\n{mark}2026-12-03\nClear the cache.\n{mark}2026-12-04\nRound last.\n")
    assert [seen.text for seen in read("dot-learnings", repo).observations] == [
        "Clear the cache.",
        "Round last.",
    ]


def test_a_summary_without_a_heading_is_malformed(repo, learnings):
    put(learnings, entry("One") + "### Summary\nTwo\n## [BUG-7] crash\n### Summary\nThree\n" + entry("Four"))
    reading = read("dot-learnings", repo)
    assert [seen.text for seen in reading.observations] == ["One", "Three", "Four"]
    assert [line.line for line in reading.malformed] == [7]


def test_decided_entries_are_ignored_by_name(repo, learnings):
    put(learnings, "".join(entry("Text", status) for status in ("promoted_to_skill", "wont_fix", "fixed")))
    reading = read("dot-learnings", repo)
    assert (len(reading.observations), reading.ignored) == (1, {"already promoted": 1, "wont_fix": 1})


@pytest.mark.parametrize(
    ("field", "cause"), [("Recurrence-Count: often", "whole number"), ("Last-Seen: 04/03/2026", "ambiguous")]
)
def test_an_unclear_field_rejects_its_entry_alone(repo, learnings, field, cause):
    put(learnings, entry("Good") + entry("Bad", extra=f"### Metadata\n- {field}"))
    reading = read("dot-learnings", repo)
    assert [seen.text for seen in reading.observations] == ["Good"]
    assert [(line.line, cause in line.reason) for line in reading.malformed] == [(7, True)]


def test_approval_marks_the_entry_and_nothing_else_changes_the_file(repo, learnings):
    evidence = read("dot-learnings", repo).observations
    for verdict in (Verdict.DISMISSED, Verdict.DOCUMENTED, Verdict.RESET):
        assert settle("dot-learnings", repo, verdict, evidence) == []
    written = add("afc", repo, rule("Round once."))
    (edit,) = settle("dot-learnings", repo, Verdict.APPROVED, evidence, written=written)
    marks = "**Status**: promoted\n**Promoted**: .claude/rules/afc-learned.md"
    assert (edit.shown, learnings.read_text()) == (True, LEARNINGS.replace("**Status**: pending", marks))


def test_an_entry_without_a_status_gets_one(repo, learnings):
    put(learnings, "## [LRN-20260301-001] insight\n### Summary\nText")
    settle("dot-learnings", repo, Verdict.APPROVED, read("dot-learnings", repo).observations)
    assert read("dot-learnings", repo).ignored == {"already promoted": 1}
