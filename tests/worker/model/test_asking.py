import os
import threading
from contextlib import closing

import pytest

from engrain.db import answers
from engrain.db.engine import open_database
from engrain.worker.model.calls import CappedError, ModelError, TooLongError
from engrain.worker.model.questions import Answers, ItemAnswer, Question
from support.assist import COUNT, answering_each, items, model_with, spent
from support.cli import failures
from support.model_server import RECEIVED, SENT, Cut, Raw


class Echo(ItemAnswer):
    said: str


ECHO = Question("Repeat each name.", Answers[Echo])
BIRDS = [{"name": f"bird {n}"} for n in range(8)]
echoing = answering_each(lambda item: {"said": item["name"]})


def said(model, birds=BIRDS):
    return [answer and answer.said for answer in model.answers(ECHO, birds)]


def test_doctor_shows_the_calls_and_tokens_spent(endpoint, doctor):
    endpoint().ask(COUNT, "")
    assert doctor()["message"] == "small: 1 of 20 calls and 15 of 500,000 tokens used today."


@pytest.mark.parametrize(("cap", "value"), [("daily_calls", 1), ("daily_tokens", 1000)])
def test_calls_stop_at_a_daily_cap_and_resume_the_next_day(server, endpoint, doctor, cap, value):
    server.answer = lambda request: Raw(200, '{"choices": [{"message": {"content": "{\\"count\\": 3}"}}]}')
    model = endpoint(**{cap: value})
    model.ask(COUNT, "four" * 500)
    with pytest.raises(CappedError, match=cap):
        model.ask(COUNT, "four" * 500)
    assert (len(server.requests), doctor()["level"], cap in doctor()["fix"]) == (1, "note", True)
    os.environ["ENGRAIN_NOW"] = "2026-03-03T00:00:00Z"
    assert doctor()["level"] == "ok"
    assert model.ask(COUNT, "four" * 500).count == 3


@pytest.mark.parametrize("reply", ["No.", Cut("{")])
def test_a_useless_reply_is_paid_for(server, endpoint, reply):
    server.answer = lambda request: reply
    model = endpoint()
    with pytest.raises(ModelError):
        model.ask(COUNT, "")
    assert spent(model) == (1, SENT + RECEIVED)


def test_a_dry_run_calls_no_model(engrain, server, endpoint):
    endpoint()
    engrain("enable")
    engrain.queue(failures())
    engrain("consolidate", "--force", "--dry-run")
    assert server.requests == []


def test_nothing_is_asked_twice_of_one_model(server, endpoint):
    server.answer = echoing
    endpoint().ask_each(ECHO, BIRDS[:5] * 2, most=3)
    endpoint().ask_each(ECHO, BIRDS)
    endpoint().ask_each(ECHO, BIRDS)
    assert [len(items(request)) for request in server.requests] == [3, 2, 3]
    assert said(endpoint()) == [bird["name"] for bird in BIRDS]
    assert said(model_with(provider="openai", url=f"{server.url}/v1", model="large")) == [None] * 8


def test_an_item_that_was_passed_over_is_not_asked_again(server, endpoint):
    server.answer = lambda request: '{"answers": [{"item": 1, "said": "b"}, {"item": 9, "said": "z"}]}'
    for _ in range(2):
        endpoint().ask_each(ECHO, BIRDS[:2])
    assert (said(endpoint(), BIRDS[:2]), len(server.requests)) == ([None, "b"], 1)


def test_answers_to_items_that_were_not_sent_are_a_failure(server, endpoint, doctor):
    server.answer = lambda request: '{"answers": [{"item": 9, "said": "z"}]}'
    with pytest.raises(ModelError, match="schema"):
        endpoint().ask_each(ECHO, BIRDS)
    assert doctor()["level"] == "problem"
    server.answer = echoing
    endpoint().ask_each(ECHO, BIRDS)
    assert all(said(endpoint()))


def test_a_cached_answer_is_redacted(server, endpoint):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    server.answer = answering_each(lambda item: {"said": f"Use {secret} \ud800"})
    endpoint().ask_each(ECHO, BIRDS[:1])
    (answer,) = said(endpoint(), BIRDS[:1])
    assert answer.startswith("Use ")
    assert secret.encode() not in answer.encode()


def test_the_cache_keeps_only_the_newest_answers(monkeypatch):
    monkeypatch.setattr(answers, "MOST_ANSWERS", 2)
    with closing(open_database()) as db, db.write() as connection:
        for key in "abc":
            answers.keep(connection, {key: None})
        assert set(answers.find(connection, "abc")) == {"b", "c"}


def test_a_batch_is_halved_until_it_fits(server, endpoint):
    server.answer = lambda request: echoing(request) if len(items(request)) <= 2 else Cut("{")
    birds = [{"name": f"bird {n} " + "long " * 100} for n in range(8)]
    model = endpoint()
    model.ask_each(ECHO, birds)
    sizes = [len(items(request)) for request in server.requests]
    assert sizes == sorted(sizes, reverse=True)
    assert sum(size > 2 for size in sizes) == 2
    assert said(model, birds) == [bird["name"] for bird in birds]


def test_the_room_becomes_half_of_what_was_too_much_for_that_question_and_day(server, endpoint):
    server.answer = lambda request: Cut("{")
    model = endpoint(context_tokens=128_000)
    before = model.room(COUNT), model.room(ECHO)
    with pytest.raises(TooLongError):
        model.ask(COUNT, "four" * 2000)
    assert (model.room(COUNT), model.room(ECHO)) == (1000, before[1])
    os.environ["ENGRAIN_NOW"] = "2026-03-03T12:00:00Z"
    assert model.room(COUNT) == before[0]


@pytest.mark.parametrize("tokens", [10, 1500])
def test_a_caller_that_cannot_send_less_is_not_invited_to_try_for_ever(server, endpoint, tokens):
    server.answer = lambda request: Cut("{")
    for expected in (TooLongError, ModelError):
        with pytest.raises(ModelError) as caught:
            endpoint().ask(COUNT, "four" * tokens)
        assert type(caught.value) is expected


def test_one_item_that_is_too_long_costs_one_call(server, endpoint):
    server.answer = lambda request: Cut("{")
    with pytest.raises(ModelError):
        endpoint().ask_each(ECHO, BIRDS[:1])
    assert len(server.requests) == 1


def test_a_model_rests_for_as_long_as_it_asked(server, endpoint, doctor):
    working, server.answer = server.answer, lambda request: Raw(429, headers={"Retry-After": "60"})
    for _ in range(2):
        with pytest.raises(ModelError, match="429"):
            endpoint().ask(COUNT, "")
    assert (len(server.requests), "before 2026-03-02T12:01:00" in doctor()["message"]) == (1, True)
    server.answer = working
    os.environ["ENGRAIN_NOW"] = "2026-03-02T12:01:00Z"
    assert endpoint().ask(COUNT, "").count == 3


def test_a_silent_model_is_not_waited_for_again_until_a_setting_changes(server, endpoint):
    finished = threading.Event()
    server.answer = lambda request: finished.wait(30) and '{"count": 3}'
    model = endpoint(timeout_seconds=1)
    room = model.room(COUNT)
    for _ in range(2):
        with pytest.raises(ModelError, match="did not answer"):
            model.ask(COUNT, "")
    finished.set()
    assert (spent(model)[0], model.room(COUNT)) == (1, room // 2)
    assert endpoint(timeout_seconds=30).ask(COUNT, "").count == 3
