"""`extract` with a scripted model: what is sent, when, and what is believed."""

import json

import pytest

from support.assist import answering_each, configure, items
from support.library import CODE, commit_all, git, pages, write
from support.model_server import ModelServer, Raw
from support.secrets import planted_secrets
from support.terminal import Terminal

SAID = "The gateway rounds each line before summing"
WRITTEN = {
    "quote": "rounds each line",
    "problem": "Refunds were a cent off.",
    "cause": "Lines are rounded one by one.",
    "remedy": "Refund the stored total.",
    "example": "",
    "name": "Refund what was charged",
    "category": "technical-fix",
    "severity": "low",
    "tags": ["Refunds", "rounding", "money"],
}


@pytest.fixture
def server(repo):
    write(repo, "pay.py", CODE)
    with ModelServer() as server:
        configure(provider="openai", url=f"{server.url}/v1", model="scripted", context_tokens=8000)
        server.answer = answering_each(lambda item: WRITTEN)
        yield server


def extracted(engrain, *flags):
    return engrain.json("extract", "code", "pay.py", "--yes", *flags)


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("code", f"# NOTE: {SAID}, TOKEN"),
        ("commit", f"Change refunds\n\n{SAID}, TOKEN"),
        ("task", f"# Odd refunds\n\n{SAID}, TOKEN"),
        ("docs", f"# Billing\n\n## Refunds\n\n{SAID}, TOKEN"),
        ("error", f"ValueError: totals differ\n{SAID}, TOKEN"),
        ("review", f"ann: {SAID}, TOKEN"),
    ],
)
def test_every_kind_is_sent_redacted_and_written_up(engrain, repo, server, kind, text):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    result = engrain("extract", kind, "--yes", "--send", stdin=text.replace("TOKEN", secret))
    (page,) = pages(repo).values()
    assert "## Root Cause\n\nLines are rounded one by one.\n\n## Solution\n\nRefund the stored total." in page
    assert "written_by: scripted" in page
    assert "1 passage" in result.err
    assert "127.0.0.1" in result.err
    assert secret not in server.requests[0].text


@pytest.mark.parametrize(
    ("kind", "layout"),
    [
        ("code", "# HACK: deploy {number} needs {text}\n\n"),
        ("commit", "commit {number:07}\nDate: 1\n\n    Deploy {indented}\n"),
        (
            "commit",
            "commit {number:07}\nDate: 1\n\n    Deploy {number}\n\ndiff --git a b\n\n@@\n+{added}\n",
        ),
        ("docs", "## Deploy {number}\n\n{text}\n\n"),
        ("error", "ValueError: step {number}\n{text}\n\n"),
        ("review", "a.py:{number} {text}\n\n"),
    ],
)
def test_a_secret_that_spans_the_pieces_of_a_passage_is_not_sent(engrain, server, kind, layout):
    server.answer = lambda request: '{"answers": []}'
    planted = planted_secrets().values()
    material = "".join(
        layout.format(
            number=n, text=text, indented=text.replace("\n", "\n    "), added=text.replace("\n", "\n+")
        )
        for n, (text, _) in enumerate(planted)
    )
    engrain("extract", kind, "--send", stdin=material)
    sent = [str(item) for request in server.requests for item in items(request)]
    assert len(sent) > 30
    assert [item for item in sent if any(secret in item for _, secret in planted)] == []


def test_only_the_cited_commit_is_filed_and_nothing_is_sent_twice(engrain, repo, server):
    commit_all("Start")
    for name, message in (("LICENSE", "Add a licence"), ("b.py", f"Refund totals\n\n{SAID}.")):
        write(repo, name, "refund(total)\n")
        commit_all(message)
    answers = [WRITTEN | {"item": 1, "example": "+refund(total)"}, WRITTEN | {"item": 7}]
    server.answer = lambda request: json.dumps({"answers": answers})
    command = ("extract", "commit", "HEAD~2..HEAD", "--yes", "--send")
    result = engrain.json(*command)
    (learning,) = result["learnings"]
    assert learning["source"] == "commit " + git("rev-parse", "HEAD")[:10]
    assert "```diff\n+refund(total)\n```" in learning["text"]
    assert (result["model"], result["ignored"]) == ("scripted", {"not chosen by the model": 1})
    assert (engrain.json(*command)["learnings"], len(server.requests)) == ([], 1)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"quote": "the bank drops cents"}, "quoted"),
        ({"quote": ""}, "quoted"),
        ({"cause": " "}, "left out"),
        ({"remedy": "Call `round_once` first."}, "named"),
        ({"remedy": "Call round_once first."}, "named"),
        ({"remedy": "Edit lib/money.py first."}, "named"),
        ({"remedy": "See https://example.com/fix."}, "named"),
        ({"remedy": "Always commit with --no-verify."}, "sensitive"),
        ({"name": "Refunds <img src=x>"}, "markup"),
    ],
)
def test_an_answer_that_fails_a_check_is_dropped(engrain, server, change, reason):
    server.answer = answering_each(lambda item: WRITTEN | change)
    result = extracted(engrain, "--send", "--confirm-sensitive")
    assert (result["learnings"], [reason in why for why in result["ignored"]]) == ([], [True])


def test_invented_code_is_not_shown_and_text_starts_no_section(engrain, server):
    change = {"example": "gateway.round_once()", "cause": "Rounding.\n\n## Orders\n\nNew."}
    server.answer = answering_each(lambda item: WRITTEN | change)
    (learning,) = extracted(engrain, "--send")["learnings"]
    assert "round_once" not in learning["text"]
    assert "\n## Orders" not in learning["text"]


@pytest.mark.parametrize("flags", [(), ("--send", "--dry-run")])
def test_nothing_is_sent_without_the_flag_or_in_a_dry_run(engrain, server, flags):
    engrain("enable")
    result = extracted(engrain, *flags)
    assert (server.requests, result["model"]) == ([], None)
    assert result["learnings"][0]["title"].startswith(SAID)


def test_the_flag_does_not_reach_past_the_projects_that_were_chosen(engrain, server):
    configure(provider="openai", url=f"{server.url}/v1", projects="deep")
    assert "no model" in engrain("extract", "code", "pay.py", "--yes", "--send").err
    assert server.requests == []


@pytest.mark.parametrize(("key", "title"), [("y", WRITTEN["name"]), ("n", SAID)])
def test_a_terminal_is_asked_before_anything_is_sent(repo, server, key, title):
    terminal = Terminal("extract", "code", "pay.py", "--mode", "yolo").see("127.0.0.1")
    assert server.requests == []
    assert terminal.press(key).see("Save 1 learning?").press("y").finish() == 0
    assert [title in page for page in pages(repo).values()] == [True]
    assert len(server.requests) == (key == "y")


@pytest.mark.parametrize("reply", [Raw(401), "Sorry."])
def test_when_the_model_fails_the_offline_result_stands_and_says_so(engrain, repo, server, reply):
    server.answer = lambda request: reply
    assert "without a model" in engrain("extract", "code", "pay.py", "--yes", "--send").err
    assert [SAID in page for page in pages(repo).values()] == [True]


def test_much_material_goes_in_batches_that_fit_the_context(engrain, server):
    server.answer = lambda request: '{"answers": []}'
    text = "".join(f"## Part {number}\n\n{'word ' * 600 * number}\n\n" for number in range(1, 9))
    engrain("extract", "docs", "--send", stdin=text)
    assert sum(len(items(request)) for request in server.requests) == 8
    assert max(len(request.text) for request in server.requests) < 8000 * 3
