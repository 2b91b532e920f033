import json

import pytest

from engrain.core.errors import EngrainError
from engrain.core.model import Voice
from engrain.core.source import Verdict
from engrain.worker.formats.excerpts import lesson_in
from support.formats import about, put, read, settle
from support.samples import lay_out

OLD = ".claude/learnings-queue.json"
NEW = ".claude/projects/-home-user-code-ledger-tools/learnings-queue.json"
CHATTER = "The export ran slowly again this morning and finance wrote to ask about it. " * 5


@pytest.fixture
def ledger(tmp_path, home):
    project = (tmp_path / "ledger-tools").resolve()
    project.mkdir()
    lay_out("claude-reflect", project, home)
    return project


def test_both_queues_are_read_for_this_project_alone(ledger):
    reading = read("claude-reflect", ledger)
    assert reading.ignored["another project"] == 2
    assert reading.ignored["praise"] == 1
    texts = {seen.text: seen.voice for seen in reading.observations}
    assert texts["don't reformat files you did not change"] is Voice.PROMPT
    assert texts["don't add docstrings unless I ask"] is Voice.ORDER
    assert texts["remember: 日付は必ずISO形式で書く"] is Voice.ORDER
    assert not {"no, the other one", "no worries, carry on"} & texts.keys()


def test_an_entry_in_both_queues_counts_once_and_leaves_both(ledger, home):
    put(home / OLD, (home / NEW).read_text())
    uv = about("claude-reflect", ledger, "use uv")
    assert len(uv) == 3
    assert len(settle("claude-reflect", ledger, Verdict.DISMISSED, uv)) == 2
    assert not about("claude-reflect", ledger, "use uv")


def test_work_in_a_subfolder_belongs_to_the_project(repo, home):
    entries = [{"message": "use uv not pip", "project": f"{repo}{end}"} for end in ("/src", "-old")]
    put(home / OLD, json.dumps(entries))
    reading = read("claude-reflect", repo)
    assert (len(reading.observations), reading.ignored) == (1, {"another project": 1})


def test_the_remaining_entries_keep_their_bytes(ledger, home):
    before = (home / NEW).read_text()
    settle("claude-reflect", ledger, Verdict.APPROVED, about("claude-reflect", ledger, "docstrings"))
    assert (home / NEW).read_text() == before[: before.rindex(",\n  {")] + before[before.rindex("\n]") :]


def test_reset_spares_other_projects(ledger, home):
    settle("claude-reflect", ledger, Verdict.RESET)
    assert (home / NEW).read_text().strip() == "[]"
    assert [entry["project"][-9:] for entry in json.loads((home / OLD).read_text())] == ["trail-map"] * 2


def test_a_half_written_queue_is_reported_and_left_alone(ledger, home):
    uv = about("claude-reflect", ledger, "use uv")
    put(home / OLD, '[\n{"message": "use')
    with pytest.raises(EngrainError, match=r"learnings-queue\.json, line 2"):
        read("claude-reflect", ledger)
    assert [edit.path for edit in settle("claude-reflect", ledger, Verdict.APPROVED, uv)] == [home / NEW]


def test_an_ambiguous_time_is_rejected_with_its_line(ledger, home):
    put(home / NEW, (home / NEW).read_text().replace("2026-03-02T09:12:05Z", "03/02/2026"))
    (line,) = read("claude-reflect", ledger).malformed
    assert (line.line, "ambiguous" in line.reason) == (12, True)


@pytest.mark.parametrize(
    ("prompt", "lesson"),
    [
        (f"{CHATTER}Never round before tax. {CHATTER}", "Never round before tax."),
        (f"I always see it. {CHATTER}\nremember: amounts are cents", "remember: amounts are cents"),
        (f"Don't edit dist/. It is rebuilt. {CHATTER}", "Don't edit dist/.\nIt is rebuilt."),
        (f"```\n# never mind\n{CHATTER}\n```\nuse uv not pip", "use uv not pip"),
        (CHATTER.replace(".", "") + "so from now on use UTC", "from now on use UTC"),
    ],
)
def test_a_long_prompt_is_cut_to_its_lesson(prompt, lesson):
    assert lesson_in(prompt) == lesson
