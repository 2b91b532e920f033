"""Recall with the words and tasks that a scripted model gives."""

import pytest

from engrain.cli.context import load_context
from engrain.core.model import Scope
from engrain.worker.delivery.model_cues import prepare_triggers
from engrain.worker.model.asking import model_for
from engrain.worker.model.calls import ModelError
from support.assist import answering_each, configure, items
from support.hook import Session, save_rules
from support.model_server import ModelServer, Raw

RULE = "Ask Priya before touching the ledger."
CUES = {"words": ["payroll", "change", "=", ""], "tasks": ["close quarter", "write off"]}


@pytest.fixture
def server():
    with ModelServer() as server:
        configure(provider="openai", url=f"{server.url}/v1")
        server.answer = answering_each(lambda item: CUES)
        yield server


def prepare():
    context = load_context(None)
    try:
        prepare_triggers(model_for(context.db, context.project, context.settings), context.project)
    finally:
        context.db.close()


@pytest.mark.parametrize("scope", [Scope.PERSONAL, Scope.GLOBAL])
def test_a_telling_word_or_a_whole_phrase_brings_the_rule_up(engrain, repo, server, scope):
    save_rules(repo, RULE, scope=scope)
    prompts = ("fix the payroll", "we are closing the third quarter", "the quarter needs to be closed")
    assert not any(Session(repo).prompt(prompt) for prompt in prompts)
    prepare()
    assert all(RULE in Session(repo).prompt(prompt) for prompt in prompts)
    assert "payroll" in engrain.json("recall", "fix the payroll")[0]["why"]


@pytest.mark.parametrize(
    "prompt",
    [
        "change the button",
        "close the dialog",
        "make it a quarter as wide",
        "write the parser",
        "close the dialog when it is done and then make it a quarter as wide",
        "what is payroll?",
    ],
)
def test_an_everyday_word_or_a_part_of_a_phrase_does_not(repo, server, prompt):
    save_rules(repo, RULE)
    prepare()
    assert Session(repo).prompt(prompt) == ""


def test_each_rule_is_asked_about_once_even_if_the_model_changes(repo, server):
    save_rules(repo, RULE)
    prepare()
    configure(provider="openai", url=f"{server.url}/v1", model="another")
    prepare()
    save_rules(repo, "Wrap at 80.")
    prepare()
    assert [[item["rule"] for item in items(r)] for r in server.requests] == [[RULE], ["Wrap at 80."]]


def test_what_was_answered_before_a_failure_is_used(repo, server):
    save_rules(repo, RULE, *(f"Widget w{number} is blue." for number in range(40)))
    first = answering_each(lambda item: CUES if item["rule"] == RULE else {"words": [], "tasks": []})
    server.answer = lambda request: first(request) if len(server.requests) == 1 else Raw(500)
    with pytest.raises(ModelError):
        prepare()
    assert RULE in Session(repo).prompt("fix the payroll")


def test_cues_follow_the_text_when_the_hook_reads_a_changed_file(engrain, repo, server):
    engrain("enable")
    engrain("remember", RULE, "--target", "agents", "--yes")
    prepare()
    file = repo / "AGENTS.md"
    written = file.read_text()
    file.write_text(written.replace(RULE, "Wrap at 80."))
    assert Session(repo).prompt("fix the payroll") == ""
    file.write_text(written)
    assert RULE in Session(repo).prompt("fix the payroll")


def test_telling_words_from_different_phrases_add_up(repo, server):
    server.answer = answering_each(lambda item: {"words": [], "tasks": ["close quarter", "accrue bonus"]})
    save_rules(repo, RULE, confidence=0.95)
    prepare()
    assert RULE in Session(repo).prompt("show the bonus for this quarter")
    assert Session(repo).prompt("show the bonus") == ""
