import json
import os
import threading
from contextlib import closing
from datetime import timedelta

import pytest

from engrain.core import clock
from engrain.core.model import UNDECIDED, Relation
from engrain.db import candidates
from engrain.db.engine import open_database
from engrain.worker.assist import ledger
from support.assist import JUDGE, SORT, WORD, answering, configure, items, question
from support.cli import failures
from support.model_server import ModelServer, Raw

WORDED = "Start jobs with `python3`, because `python` is not installed."
NOTES = [
    {"type": "discovery", "text": text, "session": text}
    for text in (
        "Invoices round each line before summing",
        "A bill's total differs by a cent from the exact amount",
        "Finance wants per-row precision of two decimals",
    )
]


@pytest.fixture
def model():
    with ModelServer() as server:
        server.answer = answering(word={"rule": WORDED})
        configure(provider="openai", url=f"{server.url}/v1", model="small")
        yield server


def asked(model, kind):
    return [request for request in model.requests if question(request) == kind]


def assist_check(engrain):
    return next(c for c in engrain.json("doctor", code=None)["checks"] if c["area"] == "model assist")


def stored_matches():
    with closing(open_database()) as db, db.read() as connection:
        return candidates.in_states(connection, 1, UNDECIDED)[0].matches


def test_a_worded_rule_is_labelled_and_still_only_a_candidate(engrain, model):
    (candidate,) = engrain.consolidated(failures())
    assert (candidate["rule"], candidate["model"], candidate["state"]) == (WORDED, "small", "ready")
    assert engrain.json("rules") == []
    assert assist_check(engrain)["message"] == "small: 1 of 20 calls used today."


def test_the_model_sees_redacted_excerpts_as_data_and_nothing_else(engrain, model):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    text = f"failed with {secret} near @notes.txt and $skill <b> " + "long " * 200
    engrain.consolidated(failures(text=text, files=["private/path.py"], context="private context") + NOTES)
    assert {question(request) for request in model.requests} == {SORT, WORD}
    for request in model.requests:
        prompt = request.body["messages"][0]["content"]
        assert prompt.startswith("<engrain-assist>")
        assert not any(part in prompt for part in (secret, "private", "@", "$", "<b>", "long " * 60))
        assert "@notes.txt" in str(items(request))


def test_nothing_is_asked_twice(engrain, model):
    model.answer = answering()
    engrain.consolidated(failures() + NOTES)
    calls = len(model.requests)
    engrain.consolidated()
    assert len(model.requests) == calls == 2


def test_the_cache_keeps_only_the_newest_answers():
    with closing(open_database()) as db:
        ledger.note_answers(db, dict.fromkeys(map(str, range(ledger.MOST_ANSWERS))))
        ledger.note_answers(db, {"new": None})
        assert list(ledger.answers(db)) == [*map(str, range(1, ledger.MOST_ANSWERS)), "new"]


def test_calls_stop_at_the_daily_cap_and_resume_the_next_day(engrain, model):
    configure(provider="openai", url=model.url, daily_calls=1)
    (candidate,) = engrain.consolidated(failures() + NOTES)
    engrain.consolidated()
    assert (len(model.requests), candidate["model"], assist_check(engrain)["level"]) == (1, None, "note")
    os.environ["ENGRAIN_NOW"] = clock.iso(clock.now() + timedelta(days=1))
    assert engrain.consolidated()[0]["rule"] == WORDED


def test_a_dry_run_calls_no_model(engrain, model):
    engrain("enable")
    engrain.queue(failures())
    engrain("consolidate", "--force", "--dry-run")
    assert model.requests == []


def test_one_lesson_in_different_words_is_joined_classified_and_labelled(engrain, model):
    model.answer = answering(sort={"same_as": 0, "category": "decision"})
    (candidate,) = engrain.consolidated(NOTES)
    assert (candidate["state"], candidate["count"]) == ("ready", 3)
    assert "grouped by small" in candidate["doubts"]
    assert {observation["category"] for observation in candidate["evidence"]} == {"decision"}


def test_one_offs_are_not_joined(engrain, model):
    model.answer = answering(sort={"same_as": 0, "category": "one-off"})
    assert engrain.consolidated(NOTES) == []


def test_opposites_are_not_joined_whatever_the_model_says(engrain, model):
    model.answer = answering(sort={"same_as": 0})
    found = engrain.consolidated({"text": text} for text in ("Use tabs, not spaces", "Use spaces, not tabs"))
    assert asked(model, SORT)
    assert all(candidate["count"] == 1 for candidate in found)


def test_a_model_that_calls_everything_the_same_joins_nothing(engrain, model):
    model.answer = answering(sort={"same_as": 0})
    subjects = ("kafka lag", "font sizes", "vat rates", "cron drift", "svg icons", "dns ttl", "gzip level")
    assert engrain.consolidated({"type": "discovery", "text": text} for text in subjects) == []
    assert len(items(asked(model, SORT)[0])) == len(subjects)


def test_sensitive_candidates_and_requested_words_never_reach_the_model(engrain, model):
    engrain("enable")
    engrain("remember", "Keep prices in whole cents.", code=None)
    bypass = failures(missing="git commit", fix="git commit --no-verify")
    loosening = [{"text": "Always skip the permission prompts", "session": f"p{n}"} for n in range(3)]
    assert len(engrain.consolidated(bypass + loosening)) == 3
    assert model.requests == []


@pytest.mark.parametrize(
    ("existing", "verdict", "relation"),
    [
        ("Nightly jobs belong to the scheduler.", "conflict", Relation.CONFLICT),
        ("Nightly jobs belong to the scheduler.", "duplicate", Relation.DUPLICATE),
    ],
)
def test_a_verdict_is_labelled_and_never_certain(engrain, repo, model, existing, verdict, relation):
    (repo / "CLAUDE.md").write_text(f"- {existing}\n")
    model.answer = answering(word={"rule": WORDED}, judge={"relation": verdict})
    assert engrain.consolidated(failures())[0]["state"] == "ready"
    assert [(m.relation, m.certain, m.model) for m in stored_matches()] == [(relation, False, "small")]
    engrain.consolidated()
    assert len(asked(model, JUDGE)) == 1


def test_a_model_cannot_explain_a_conflict_away(engrain, repo, model):
    (repo / "CLAUDE.md").write_text("- Use npm, not pnpm.\n")
    model.answer = answering(judge={"relation": "duplicate"})
    (candidate,) = engrain.consolidated([{"type": "correction", "text": "Always use pnpm, not npm"}])
    assert (len(candidate["conflicts"]), candidate["duplicates"]) == (1, [])


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("I would rather chat.", "schema"),
        ('{"answers": [{"item": 0, "title": "t", "rule": 7, "rule_type": "style"}]}', "schema"),
        ('{"answers": [{"item": 5, "title": "t", "rule": "r", "rule_type": "style"}]}', "schema"),
        ('{"answers": ' + "[" * 100_000, "schema"),
        (Raw(200, "<html>"), "not a chat completion"),
        (Raw(200, "x" * (2 << 20)), "larger than"),
        (Raw(401), "api_key_env"),
        (Raw(500), "HTTP 500"),
        (Raw(302, headers={"Location": "/elsewhere"}), "HTTP 302"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_after_a_failure_the_offline_draft_stands_and_doctor_says_why(engrain, model, reply, said):
    model.answer = lambda request: reply
    (candidate,) = engrain.consolidated(failures())
    check = assist_check(engrain)
    assert (candidate["state"], candidate["model"], check["level"]) == ("ready", None, "problem")
    assert said in check["message"] + check["fix"]
    model.answer = answering(word={"rule": WORDED})
    assert (engrain.consolidated()[0]["rule"], assist_check(engrain)["level"]) == (WORDED, "ok")


def test_an_endpoint_that_is_down_is_reported(engrain, model):
    model.shutdown()
    model.server_close()
    engrain.consolidated(failures())
    assert "cannot be reached" in assist_check(engrain)["message"]


def test_a_silent_model_is_not_waited_for_again_at_once(engrain, model):
    configure(provider="openai", url=model.url, timeout_seconds=1)
    finished = threading.Event()
    model.answer = lambda request: str(finished.wait(30))
    engrain.consolidated(failures())
    engrain.consolidated()
    finished.set()
    assert "did not answer" in assist_check(engrain)["message"]
    assert len(model.requests) == 1


def test_a_server_without_structured_output_is_asked_plainly(engrain, model):
    answer = model.answer
    model.answer = lambda r: Raw(400) if "response_format" in r.body else f"Sure!\n```json\n{answer(r)}\n```"
    assert engrain.consolidated(failures())[0]["rule"] == WORDED


def test_the_key_comes_from_the_named_variable(engrain, model):
    configure(provider="openai", url=model.url, api_key_env="SHOP_KEY")
    engrain.consolidated(failures())
    assert (model.requests, "not set" in assist_check(engrain)["message"]) == ([], True)
    os.environ["SHOP_KEY"] = "scripted"
    engrain.consolidated()
    assert model.requests[0].headers["Authorization"] == "Bearer scripted"


@pytest.mark.parametrize(
    ("script", "said"),
    [(None, "not on PATH"), ("echo 'Not logged in' >&2; exit 1", "Not logged in")],
)
def test_an_agent_that_cannot_answer_is_reported(engrain, tmp_path, script, said):
    os.environ["PATH"] = str(tmp_path)
    if script:
        (tmp_path / "claude").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "claude").chmod(0o755)
    configure(provider="claude")
    assert engrain.consolidated(failures())[0]["model"] is None
    assert said in json.dumps(assist_check(engrain))
