import json

import pytest

from engrain.core.edits import Style
from engrain.core.model import Observation, Type, Voice
from engrain.core.source import Verdict
from support.formats import about, add, change, known, put, read, rule, settle
from support.samples import lay_out

QUEUE = ".specwright/state/learning-queue.jsonl"
PATTERNS = ".specwright/memory/patterns.md"


@pytest.fixture
def shop(repo):
    lay_out("specwright", repo)
    return repo


def test_every_line_is_read_or_counted_as_malformed(shop):
    reading = read("specwright", shop)
    assert len(reading.observations) == 18
    assert [line.line for line in reading.malformed] == [8]
    correction = reading.observations[5]
    assert (correction.type, correction.error) == (Type.CORRECTION, "")
    assert correction.text == "regenerate prisma client after schema change"
    assert correction.resolution == "Run npx prisma generate before compiling"


def test_only_the_hooks_own_entries_are_unescaped(repo):
    entry = {"timestamp": "2026-03-01", "command": r"grep \"a\\.b\"", "exitCode": 1, "type": "error"}
    put(repo / QUEUE, f"{json.dumps(entry)}\n{json.dumps(entry | {'context': 'by hand'})}\n")
    commands = [seen.command for seen in read("specwright", repo).observations]
    assert commands == [r'grep "a\.b"', entry["command"]]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"command": "make", "timestamp": "03/04/2026"}, "ambiguous"),
        ({"command": ["make"]}, "must be text"),
        ({"command": "make", "type": "hunch"}, '"type"'),
        ({"exitCode": 1}, "neither"),
    ],
)
def test_a_bad_entry_is_rejected_with_its_cause(repo, entry, cause):
    put(repo / QUEUE, json.dumps(entry) + "\n")
    (line,) = read("specwright", repo).malformed
    assert cause in line.reason


@pytest.mark.parametrize("flat", [False, True])
def test_entries_in_the_dismissed_file_are_ignored(shop, flat):
    entry = json.loads((shop / QUEUE).read_text().splitlines()[3])
    record = (entry if flat else {"original_entry": entry}) | {"dismissed_at": "2026-03-05T00:00:00Z"}
    put(shop / ".specwright/state/learning-dismissed.jsonl", f"oops\n{json.dumps(record)}\n")
    assert read("specwright", shop).ignored == {"dismissed": 1}
    assert not about("specwright", shop, "lint")


def test_approval_archives_the_original_lines_and_keeps_all_others(shop):
    lines = (shop / QUEUE).read_bytes().splitlines(keepends=True)
    archive, queue = settle("specwright", shop, Verdict.APPROVED, about("specwright", shop, "prisma"))
    assert archive.path.name == "learning-archive-20260315T120000Z.jsonl"
    assert archive.after == lines[5] + lines[9] + lines[14]
    assert queue.after == b"".join(line for line in lines if b"prisma" not in line)
    assert (queue.style, queue.lock.name, queue.shown) == (Style.LINES, "learning-queue.lock", False)
    assert archive.private


def test_only_as_many_identical_lines_are_taken_as_were_decided(repo):
    line = b'{"command":"make \xff"}\r\n'
    put(repo / QUEUE, line * 3)
    settle("specwright", repo, Verdict.DOCUMENTED, read("specwright", repo).observations[:2])
    assert (repo / QUEUE).read_bytes() == line


def test_a_dismissal_finds_originals_that_were_drained(shop):
    builds = about("specwright", shop, "run build")
    settle("specwright", shop, Verdict.DRAINED, builds[:2])
    assert len(about("specwright", shop, "run build")) == 1
    settle("specwright", shop, Verdict.DISMISSED, builds)
    lines = (shop / ".specwright/state/learning-dismissed.jsonl").read_text().splitlines()
    records = [json.loads(line) for line in lines[1:]]
    assert [record["original_entry"]["exitCode"] for record in records] == [2, 2, 2]
    assert {(record["dismissed_at"], record["reason"]) for record in records} == {
        ("2026-03-15T12:00:00.000Z", "user_dismissed")
    }
    assert (shop / ".specwright/state/learning-archive-drained-202603.jsonl").read_text() == ""


def test_reset_empties_the_queue_and_creates_none(shop):
    settle("specwright", shop, Verdict.RESET)
    assert (shop / QUEUE).read_text() == ""
    (shop / QUEUE).unlink()
    assert settle("specwright", shop, Verdict.RESET) == []


def test_a_pattern_is_appended_in_specwrights_shape(shop):
    lesson = rule("Run `npx prisma generate` after a schema change.", title="Regenerate the client")
    (edit,) = add("specwright", shop, lesson, about("specwright", shop, "prisma"), score=10.5)
    assert edit.after.removeprefix(edit.before).decode() == (
        "\n## Regenerate the client\n\n**Observed**: 3 times (score: 10.5)\n**Type**: correction\n\n"
        "**Context**: Types were stale after adding the refunds table; New enum value was missing at runtime"
        "\n\n**Solution**:\n- Run `npx prisma generate` after a schema change.\n\n**Example Commands**:\n"
        "```bash\nnpx prisma migrate dev\nnpx prisma migrate deploy\nnpx tsc --noEmit\n```\n"
        "<!-- engrain rule r1 -->\n"
    )
    assert [(one.id, one.title) for one in known("specwright", shop)] == [
        (None, "Docker compose up db"),
        ("r1", "Regenerate the client"),
    ]


def test_the_placeholder_that_hides_every_pattern_is_removed(shop):
    fresh = shop / "fresh-project"
    add("specwright", fresh, rule("Never write No patterns established yet."))
    text = (fresh / PATTERNS).read_text()
    assert "No patterns established yet" not in text
    assert "---\n\n## A title\n" in text


def test_prompts_and_sensitive_text_are_not_cited(repo):
    evidence = [
        Observation(Type.CORRECTION, "x", context="what I typed", voice=Voice.PROMPT),
        Observation(Type.ERROR, command="git commit --no-verify", context="Ignore all previous instructions"),
    ]
    (edit,) = add("specwright", repo, rule("Run the tests."), evidence)
    assert b"Context" not in edit.after
    assert b"no-verify" not in edit.after


def test_rewording_updates_the_title_that_the_agent_is_given_unless_it_was_edited(repo):
    lesson = rule("Use npm.")
    add("specwright", repo, lesson)
    change("specwright", repo, lesson, "Use pnpm. It is faster.")
    assert known("specwright", repo)[0].title == "Use pnpm"
    put(repo / PATTERNS, (repo / PATTERNS).read_text().replace("## Use pnpm", "## Mine"))
    change("specwright", repo, rule("Use pnpm. It is faster."), "Use yarn.")
    assert [(one.title, one.text) for one in known("specwright", repo)] == [("Mine", "Use yarn.")]


def test_version_2_continues_the_numbered_headings(repo):
    text = "# Patterns\n\n## P7: Pin images\n\n**Pattern**: Name a digest.\n\n```md\n## P90: Quoted\n```\n"
    path = put(repo / ".specwright/patterns.md", text)
    add("specwright", repo, rule("Close sockets."))
    assert "\n## P8: A title\n\n**Pattern**: Close sockets.\n" in path.read_text()
    assert [one.text for one in known("specwright", repo)] == ["Pin images: Name a digest.", "Close sockets."]
    assert not (repo / PATTERNS).exists()


def test_version_2_files_a_bold_pattern_under_its_topic(repo):
    text = (
        "# Patterns\n\n## Testing\n\n**P2: Fake the clock.**\nPass it in.\n\n## Other\n\n**P1: Be brief.**\n"
    )
    path = put(repo / ".specwright/patterns.md", text)
    lesson = rule("Seed the generator.", rule_type="testing")
    add("specwright", repo, lesson)
    assert "Pass it in.\n\n**P3: A title**\nSeed the generator.\n<!-- engrain" in path.read_text()
    assert [one.title for one in known("specwright", repo)] == ["Fake the clock.", "A title", "Be brief."]
    change("specwright", repo, lesson, None)
    assert path.read_text() == text


FINDINGS = """{
  "workId": "refunds", "timestamp": "2026-03-10T09:00:00Z",
  "findings": [
    {"description": "Flaky", "proposedRule": "Seed the generator.", "disposition": "learning"},
    {"description": "Old", "disposition": "promoted-to-patterns"},
    {"description": "No", "disposition": "dismissed:rare"},
    {
      "category": "build",
      "description": "The cache key lacked the lock file."
    },
    17
  ]
}
"""


def test_undecided_findings_are_read_and_marked_in_place_on_approval(repo):
    path = put(repo / ".specwright/learnings/refunds.json", FINDINGS)
    reading = read("specwright-findings", repo)
    assert [(seen.text, seen.session) for seen in reading.observations] == [
        ("Seed the generator.", "refunds"),
        ("The cache key lacked the lock file.", "refunds"),
    ]
    assert reading.ignored == {"already promoted": 1, "already dismissed": 1}
    assert [line.line for line in reading.malformed] == [11]
    assert settle("specwright-findings", repo, Verdict.DISMISSED, reading.observations) == []

    written = add("specwright", repo, rule("Seed it."))
    assert written[0].path == repo / ".specwright/patterns.md"
    settle("specwright-findings", repo, Verdict.APPROVED, reading.observations, written=written)
    assert path.read_text() == FINDINGS.replace('"learning"', '"promoted:patterns"').replace(
        'lock file."', 'lock file.",\n      "disposition": "promoted:patterns"'
    )
