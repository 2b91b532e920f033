import json

import pytest

from engrain.core.edits import Style
from engrain.core.model import Project, Voice
from engrain.core.source import Verdict
from engrain.worker.registry import all_sources, all_targets
from support.formats import about, add, known, put, read, rule, settle
from support.samples import SAMPLE_NOW, lay_out

QUEUE = ".claude/.afc-learner-queue.jsonl"


@pytest.fixture
def ledger(repo):
    lay_out("afc", repo)
    return repo


def test_orders_are_read_by_day_and_vague_excerpts_are_counted(ledger):
    reading = read("afc", ledger)
    assert (len(reading.observations), reading.ignored, reading.malformed) == (14, {"vague": 3}, [])
    expired = reading.observations[0]
    assert (expired.voice, expired.session) == (Voice.ORDER, "2026-03-04")


def test_an_excerpt_cut_inside_a_character_shows_that_it_was_cut(ledger):
    (korean,) = about("afc", ledger, "항상")
    assert korean.text.endswith("독스트링도…")


def test_a_first_line_without_the_order_is_not_taken_for_one(repo):
    put(repo / QUEUE, '{"excerpt":"rename the invoice export column to total"}\n')
    assert all(seen.voice is Voice.PROMPT for seen in read("afc", repo).observations)


def test_a_line_written_without_jq_is_read_and_removed(repo):
    put(repo / QUEUE, b'{"excerpt":"always indent\twith tabs in Makefiles \xed\x95"}\n')
    (order,) = read("afc", repo).observations
    settle("afc", repo, Verdict.DISMISSED, [order])
    assert (repo / QUEUE).read_bytes() == b""


def test_decided_entries_leave_the_queue(ledger):
    (edit,) = settle("afc", ledger, Verdict.APPROVED, about("afc", ledger, "unit tests"))
    assert edit.style is Style.APPENDED
    lines = edit.before.splitlines(keepends=True)
    assert edit.after == b"".join(line for line in lines if b"unit tests" not in line)


def test_drained_entries_move_to_a_private_archive_outside_git(ledger):
    archive, queue = settle("afc", ledger, Verdict.DRAINED, read("afc", ledger).observations)
    assert (archive.path.parent, archive.private) == (ledger / ".engrain", True)
    assert sorted((archive.after + queue.after).splitlines()) == sorted(queue.before.splitlines())


def test_the_switch_is_the_file_that_afc_looks_for(repo):
    path, content = all_sources()["afc"].switch(Project(repo), SAMPLE_NOW)
    assert path == repo / ".claude/afc/learner.json"
    assert json.loads(content) == {"enabled": True, "createdAt": "2026-03-15T12:00:00Z"}


def test_a_rule_is_a_delimited_block(repo):
    (edit,) = add("afc", repo, rule("Use pathlib.", rule_type="style"))
    assert edit.after.startswith(b"# Learned Rules\n\n")
    assert (
        b"\n\n<!-- afc:learned 2026-03-15 [style] -->\n- Use pathlib.\n<!-- /afc:learned -->\n" in edit.after
    )


def test_marked_and_unmarked_rules_are_all_known(ledger):
    add("afc", ledger, rule("Use pathlib."))
    assert {(one.text, one.id) for one in known("afc", ledger)} == {
        ("Write timestamps in UTC.", None),
        ("Each bug fix comes with a test that failed before the fix.", None),
        ("Use pathlib.", "r1"),
    }


def test_the_thirty_first_rule_brings_a_warning(repo):
    edits = [add("afc", repo, rule(f"Rule {number}.", f"r{number}"))[0] for number in range(31)]
    warn = all_targets()["afc"].warn
    assert warn(edits[29]) == []
    assert "31 rules" in warn(edits[30])[0]
