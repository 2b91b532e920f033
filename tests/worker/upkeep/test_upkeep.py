import json
import re
import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta

import pytest

from engrain.core import paths
from engrain.core.settings import Settings
from engrain.db.engine import open_database
from engrain.worker import jobs
from support.cli import failures, tree
from support.samples import SAMPLE_NOW
from support.transcripts import Claude


@pytest.fixture
def on_day(monkeypatch):
    def move(day):
        moment = (SAMPLE_NOW + timedelta(days=day)).isoformat()
        for name in ("ENGRAIN_NOW", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
            monkeypatch.setenv(name, moment)
        return moment

    move(0)
    return move


def pruned(engrain):
    found = engrain.json("prune")
    return [o["text"] for o in found["observations"]], len(found["candidates"])


def note(text, **fields):
    return {"type": "discovery", "text": text, **fields}


def commit_all():
    subprocess.run("git add -A && git commit -qm change", shell=True, check=True)


def test_a_lone_observation_goes_when_old_and_stored_for_a_week_and_stays_gone(engrain, on_day):
    old, young = (
        note("Invoices round half up", timestamp=on_day(-100)),
        note("Maps cache tiles", timestamp=on_day(0)),
    )
    engrain.consolidated([old, young])
    assert pruned(engrain) == ([], 0)
    on_day(8)
    assert pruned(engrain) == ([old["text"]], 0)
    on_day(200)
    assert pruned(engrain) == ([young["text"]], 0)
    engrain.queue([]).write_text(json.dumps(young) + "\n" + json.dumps(old) + "\n")
    engrain.consolidated()
    assert engrain.counts()["observations"] == 0


def test_an_undecided_candidate_goes_after_180_quiet_days_but_a_rule_never_does(engrain, on_day):
    found = engrain.consolidated(failures(4) + failures(3, missing="pip", fix="uv pip"))
    engrain("approve", found[0]["id"], "--yes")
    on_day(179)
    assert pruned(engrain) == ([], 0)
    on_day(181)
    assert pruned(engrain) == ([], 1)
    on_day(5000)
    engrain("prune")
    assert (engrain.consolidated(), len(engrain.json("rules"))) == ([], 1)


def test_a_lone_observation_goes_when_its_files_are_gone_or_mostly_rewritten(engrain, repo, on_day):
    lines = [f"line {number}\n" for number in range(10)]
    topics = {"gone": "Invoices round half up", "rewritten": "Maps cache tiles", "touched": "Login is slow"}
    for name in topics:
        (repo / name).write_text("".join(lines))
    commit_all()
    on_day(1)
    engrain.consolidated([note(text, files=[name]) for name, text in topics.items()])
    on_day(2)
    (repo / "gone").unlink()
    (repo / "rewritten").write_text("".join(lines[:2]) + "new\n")
    (repo / "touched").write_text("".join(lines[2:]) + "new\n")
    commit_all()
    assert pruned(engrain) == ([topics["gone"], topics["rewritten"]], 0)


def test_what_is_archived_leaves_the_database_once_its_file_has(engrain, on_day):
    engrain.consolidated([note("Invoices round half up")])
    engrain.queue([]).unlink()
    engrain("consolidate")
    for day in (100, 200):
        on_day(day)
        engrain("prune")
    with closing(sqlite3.connect(paths.database_file())) as db:
        assert [
            db.execute(f"SELECT * FROM {name}").fetchall() for name in ("observations", "observation_terms")
        ] == [[], []]


@pytest.fixture
def approved(engrain, on_day):
    on_day(-1)
    (found,) = engrain.consolidated(failures())
    on_day(-0.5)
    engrain("approve", found["id"], "--yes")
    on_day(1)
    return found["id"]


def test_a_rule_is_too_early_to_tell_and_then_working(engrain, repo, approved):
    assert engrain.json("rules")[0]["effect"]["verdict"] == "too early to tell"
    for _ in range(6):
        Claude(repo).ran("python3 app.py")
    engrain("enable", "--transcripts")
    engrain("consolidate")
    effect = engrain.json("rules")[0]["effect"]
    assert (effect["verdict"], effect["before"]["per_session"], effect["after"]["sessions"]) == (
        "working",
        1,
        6,
    )


def test_a_rule_that_keeps_being_broken_returns_to_be_reworded_not_as_new(engrain, repo, approved):
    assert engrain.consolidated(failures(2, start=10)) == []
    (back,) = engrain.consolidated(failures(1, start=12))
    assert (back["id"], back["rule_id"]) == (approved, approved)
    assert "still being broken" in engrain("report").out
    engrain("approve", approved, "--text", "Type python3. There is no python here.", "--yes")
    (rule,) = engrain.json("rules")
    assert (rule["text"], rule["effect"]["verdict"]) == (
        "Type python3. There is no python here.",
        "too early to tell",
    )
    assert (repo / ".claude/rules/engrain.md").read_text().count("\n- ") == 1


def test_confidence_rises_with_evidence_and_decays_with_age(engrain, approved, on_day):
    first = engrain.json("rules")[0]["confidence"]
    engrain.consolidated(failures(8, start=10))
    supported = engrain.json("rules")[0]["confidence"]
    on_day(400)
    assert engrain.json("rules")[0]["confidence"] < first < supported


def test_the_report_page_shows_markup_as_text(engrain, approved, tmp_path):
    engrain("remember", "Prefer <b>bold</b> & <img src=x> names.", "--yes")
    engrain("report", "--html", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Prefer &lt;b&gt;bold&lt;/b&gt; &amp; &lt;img src=x&gt; names." in page
    assert (page.count("<svg"), "<script" in page, "http" in page.replace("http-equiv", "")) == (
        1,
        False,
        False,
    )


def test_editing_and_retiring_one_rule_leaves_the_others(engrain, repo, approved):
    other = engrain.json("remember", "Keep migrations reversible.", "--target", "claude", "--yes")["id"]
    before = tree(repo)
    engrain("rules", "edit", other, "--text", "Give every migration a downgrade.", "--yes")
    assert "Give every migration a downgrade." in (repo / ".claude/rules/engrain.md").read_text()
    engrain("rules", "retire", other, "--yes")
    assert [rule["id"] for rule in engrain.json("rules")] == [approved]
    engrain("undo", "--yes")
    engrain("undo", "--yes")
    assert tree(repo) == before


def test_exported_rules_import_elsewhere_once_as_personal_ones(engrain, approved, tmp_path):
    file, other = tmp_path / "rules.jsonl", tmp_path / "other"
    file.write_text(engrain("export").out + '\n{"text": "Keep migrations reversible."}\n')
    other.mkdir()
    engrain("import", file, "--project", other, code=1)
    assert len(engrain.json("import", file, "--project", other, "--yes")["imported"]) == 2
    again = engrain.json("import", file, "--project", other, "--yes")
    assert again == {"imported": [], "known": 2, "dismissed": 0, "waiting": [], "model_error": None}
    assert "1 already known" in engrain("import", "-", "--yes", stdin=engrain("export", "--json").out).out
    assert {(r["scope"], r["always"]) for r in engrain.json("rules", "--project", other)} == {
        ("personal", False)
    }


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("{oops", "line 2"),
        ('{"text": "Always commit with --no-verify."}', "--confirm-sensitive"),
        ("{}", '"text"'),
    ],
)
def test_one_bad_line_imports_nothing(engrain, line, advice):
    refused = engrain("import", "-", "--yes", stdin=f'{{"text": "Keep it short."}}\n{line}\n', code=1)
    assert (advice in refused.err, engrain.json("rules")) == (True, [])


def test_the_daily_job_starts_no_run_before_its_time(engrain, on_day):
    engrain("enable")
    engrain.queue(failures(9))
    engrain("consolidate")
    with closing(open_database()) as db:
        jobs.run_daily(db, Settings(), SAMPLE_NOW)
    assert (engrain.counts()["new"], engrain.counts()["last_run"]) == (9, None)


def test_rules_that_contradict_each_other_in_one_file_need_override(engrain):
    lines = '{"text": "Use yarn instead of npm"}\n{"text": "Use npm instead of yarn"}\n'
    assert "in the same file" in engrain("import", "-", "--yes", stdin=lines, code=1).err
    assert "Imported 2 rules" in engrain("import", "-", "--yes", "--override", stdin=lines).out


def test_importing_with_a_target_moves_a_personal_rule_there(engrain):
    for target in ([], ["--target", "claude"]):
        engrain("import", "-", "--yes", *target, stdin='{"text": "Keep migrations reversible."}')
    assert [rule["scope"] for rule in engrain.json("rules")] == ["project"]


def test_the_report_overwrites_nothing_but_a_web_page(engrain, repo):
    (repo / "CLAUDE.md").write_text("# Mine\n")
    (repo / "link.html").symlink_to("CLAUDE.md")
    for name in ("CLAUDE.md", "link.html"):
        engrain("report", "--html", name, code=1)
    assert (repo / "CLAUDE.md").read_text() == "# Mine\n"


def test_an_entry_that_recurs_after_it_was_pruned_comes_back(engrain, repo, on_day):
    def log(count):
        entry = "## [LRN-20260315-001] insight\n\n### Summary\nMaps cache tiles\n\n### Metadata\n"
        (repo / ".learnings/LEARNINGS.md").write_text(f"{entry}- Recurrence-Count: {count}\n")
        return [(found["count"], found["evidence"][0]["text"]) for found in engrain.consolidated()]

    (repo / ".learnings").mkdir()
    assert log(1) == []
    for day in (100, 200):
        on_day(day)
        engrain("prune")
    assert log(7) == [(7, "Maps cache tiles")]


def test_imported_patterns_are_numbered_one_after_another(engrain, repo):
    (repo / ".specwright").mkdir()
    (repo / ".specwright/patterns.md").write_text("# Patterns\n\n## P1: First\n\nText.\n")
    lines = '{"text": "Keep migrations reversible."}\n{"text": "Cache map tiles for a day."}\n'
    engrain("import", "-", "--yes", "--target", "specwright", stdin=lines)
    assert re.findall(r"## (P\d)", (repo / ".specwright/patterns.md").read_text()) == ["P1", "P2", "P3"]
