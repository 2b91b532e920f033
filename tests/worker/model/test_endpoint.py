import json
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.worker.model.calls import ModelError, TooLongError
from support.assist import COUNT, model_with, spent
from support.model_server import RECEIVED, SENT, Cut, ModelServer, Raw


def error(status, message, **headers):
    return Raw(status, json.dumps({"error": {"message": message}}), headers)


def completion(content, **more):
    return Raw(200, json.dumps({"choices": [{"message": {"content": content}}], **more}))


def test_a_call_names_engrain_asks_for_the_schema_and_counts_what_the_server_reports(server, endpoint):
    model = endpoint()
    assert model.ask(COUNT, "herons \ud800").count == 3
    (request,) = server.requests
    assert (request.path, request.headers["User-Agent"]) == ("/v1/chat/completions", "engrain")
    assert request.body["response_format"]["json_schema"]["schema"] == COUNT.schema()
    assert spent(model) == (1, SENT + RECEIVED)


def test_the_http_client_is_imported_only_for_a_call():
    script = "import sys, engrain.worker.model.asking; assert 'httpx2' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(("context", "effort"), [(0, "none"), (32_000, None)])
def test_request_and_reply_fit_the_context_and_a_small_one_has_no_thinking(server, endpoint, context, effort):
    model = endpoint(context_tokens=context)
    model.ask(COUNT, "four" * model.room(COUNT))
    body = server.requests[0].body
    assert len(body["messages"][0]["content"]) // 4 + body["max_tokens"] < (context or 4096)
    assert body.get("reasoning_effort") == effort


@pytest.mark.parametrize(
    "reply",
    [
        'Sure!\n```json\n{"count": 3}\n```',
        '<think>{"count": 2}?</think>{"count": 3}',
        completion([{"type": "thinking", "thinking": "{"}, {"type": "text", "text": '{"count": 3}'}]),
        completion('{"count": 3}', usage=None, error=None),
        completion('{"count": 3}', usage={"total_tokens": "many"}),
    ],
)
def test_an_answer_is_found_however_it_is_wrapped(server, endpoint, reply):
    server.answer = lambda request: reply
    model = endpoint()
    assert model.ask(COUNT, "").count == 3
    assert spent(model)[1] > 0


@pytest.mark.parametrize(
    ("refusals", "kept"),
    [
        ({"temperature": "'temperature' does not support 0"}, {"response_format", "max_tokens"}),
        (
            {"max_tokens": "Use 'max_completion_tokens', not 'max_tokens'", "temperature": "No temperature"},
            {"response_format", "max_completion_tokens"},
        ),
        ({"max_tokens": "max_tokens is over the context length"}, {"response_format", "temperature"}),
        ({"response_format": ""}, {"temperature", "max_tokens"}),
        ({"response_format": "", "temperature": "", "max_tokens": ""}, set()),
    ],
)
def test_only_what_the_server_refuses_is_left_out(server, endpoint, refusals, kept):
    server.answer = lambda request: next(
        (error(400, said) for name, said in refusals.items() if name in request.body), '{"count": 3}'
    )
    model = endpoint(context_tokens=32_000)
    assert model.ask(COUNT, "").count == 3
    assert set(server.requests[-1].body) - {"messages", "model"} == kept
    assert spent(model)[0] == 1


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ("I would rather chat.", "schema"),
        ('{"count": "3"}', "schema"),
        ('{"count": ' + "[" * 100_000, "schema"),
        (completion(None), "schema"),
        (completion(7), "not a chat completion"),
        (Raw(200, "<html>"), "not a chat completion"),
        (Raw(200, "[" * 100_000), "not a chat completion"),
        (Raw(200, "x" * (2 << 20)), "larger than"),
        (error(200, "Upstream went away"), "Upstream went away"),
        (Raw(200, '{"choices": [{"error": {"message": "Dropped"}}]}'), "Dropped"),
        (error(400, "No such model"), "No such model"),
        (Raw(401), "api_key_file"),
        (Raw(404, '{"error": "model \'small\' not found"}'), "'small' not found"),
        (Raw(422, '{"detail": [{"msg": "Field required"}]}'), "Field required"),
        (Raw(500, "Out of memory\n"), "HTTP 500: Out of memory."),
        (Raw(307, headers={"Location": "/elsewhere"}), "HTTP 307"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_doctor_says_why_a_call_failed_until_one_works(server, endpoint, doctor, reply, said):
    working, server.answer = server.answer, lambda request: reply
    with pytest.raises(ModelError) as caught:
        endpoint().ask(COUNT, "")
    check = doctor()
    assert (type(caught.value), check["level"]) == (ModelError, "problem")
    assert said in check["message"] + check["fix"]
    assert {request.path for request in server.requests} == {"/v1/chat/completions"}
    server.answer = working
    endpoint().ask(COUNT, "")
    assert doctor()["level"] == "ok"


@pytest.mark.parametrize(
    "reply",
    [
        Cut(""),
        Cut('{"count": 3}'),
        '{"count": 3, "more',
        '{"count":\n',
        Raw(413),
        error(400, "This model's maximum context length is 8192 tokens."),
        error(400, "the request exceeds the available context size"),
        error(200, "prompt is too long: 9 tokens > 8 maximum"),
    ],
)
def test_a_cut_off_reply_or_an_overflow_is_too_long_and_is_not_sent_again(server, endpoint, reply):
    server.answer = lambda request: reply
    with pytest.raises(TooLongError, match="context_tokens"):
        endpoint().ask(COUNT, "")
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("status", "header", "seconds"),
    [
        (429, "120", 120),
        (503, "Mon, 02 Mar 2026 12:05:00 GMT", 300),
        (429, "Mon, 02 Mar 2026 11:00:00 GMT", 0),
        (429, "1e99", 86_400),
        (429, "soon", 900),
        (402, "", 900),
        (500, "", 0),
    ],
)
def test_a_limit_sets_the_rest_and_uses_no_tokens(server, endpoint, status, header, seconds):
    server.answer = lambda request: error(status, "Not now", **{"Retry-After": header})
    model = endpoint()
    with pytest.raises(ModelError, match="Not now") as caught:
        model.ask(COUNT, "")
    assert (caught.value.rest, spent(model)) == (timedelta(seconds=seconds), (1, 0))


def test_an_endpoint_that_is_down_is_reported(server, endpoint):
    server.shutdown()
    server.server_close()
    with pytest.raises(ModelError, match="cannot be reached"):
        endpoint().ask(COUNT, "")


def test_a_local_endpoint_is_not_reached_through_a_proxy(endpoint):
    with ModelServer() as proxy:
        os.environ["http_proxy"] = proxy.url
        assert endpoint().ask(COUNT, "").count == 3
        assert proxy.requests == []


@pytest.mark.parametrize("url", ["http://", "http://[::1/v1", "localhost:11434"])
def test_a_malformed_address_is_refused_as_a_setting(url):
    with pytest.raises(EngrainError, match=r"assist\.url must be"):
        model_with(provider="openai", url=url)


def test_the_key_comes_from_the_named_variable(server, endpoint, doctor):
    model = endpoint(api_key_env="SHOP_KEY")
    with pytest.raises(ModelError, match="not set"):
        model.ask(COUNT, "")
    assert (spent(model), "not set" in doctor()["message"]) == ((0, 0), True)
    os.environ["SHOP_KEY"] = "scripted"
    model.ask(COUNT, "")
    assert server.requests[0].headers["Authorization"] == "Bearer scripted"


@pytest.mark.parametrize("name", ["key", "~/key"])
def test_the_key_comes_from_a_file_and_is_never_shown(server, endpoint, home, name):
    model = endpoint(api_key_file=name, api_key_env="UNSET")
    path = (home if "~" in name else Path(paths.config_file()).parent) / "key"
    server.answer = lambda request: error(401, "I do not know opensesame")
    for content, said in [(None, "missing"), ("opensesame\nagain", "more than"), ("opensesame\n", "401")]:
        if content:
            path.write_text(content)
        with pytest.raises(ModelError, match=said) as caught:
            model.ask(COUNT, "")
        assert "opensesame" not in str(caught.value)
    assert [request.headers["Authorization"] for request in server.requests] == ["Bearer opensesame"]
