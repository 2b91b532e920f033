"""A scripted model's verdicts on duplicates and conflicts."""

import json
import re

import pytest

from engrain.cli.context import load_context
from engrain.worker.consolidate.with_model.judging import judge_candidates
from engrain.worker.model.asking import model_for
from support.assist import configure
from support.cli import failures
from support.model_server import ModelServer, Raw

LINEAR, MERGE = "Keep history linear.", "Bring a branch up to date with a merge commit."
TABS, SPACES = "Indent with tabs.", "Never indent with tabs."


@pytest.fixture
def server():
    with ModelServer() as server:
        configure(provider="openai", url=f"{server.url}/v1", model="scripted")
        server.answer = finding()
        yield server


def listed(request, letter):
    return {
        json.loads(text): label for label, text in re.findall(rf'(?m)^({letter}\d+) (".*)$', request.text)
    }


def finding(*pairs):
    """Each pair is part of a new rule, part of a standing one, and their relation."""

    def answer(request):
        found = [
            {"new": ours, "standing": theirs, "relation": relation}
            for new_part, standing_part, relation in pairs
            for new, ours in listed(request, "N").items()
            for standing, theirs in listed(request, "K").items()
            if new_part in new and standing_part in standing
        ]
        return json.dumps({"pairs": found})

    return answer


def stand(repo, *rules):
    (repo / "CLAUDE.md").write_text("".join(f"- {rule}\n" for rule in rules))


def texts(matches):
    return [match["text"] for match in matches]


def judge():
    context = load_context(None)
    try:
        judge_candidates(model_for(context.db, context.project, context.settings), context.project)
    finally:
        context.db.close()


def test_the_verdict_replaces_the_guess_but_not_the_same_wording(engrain, repo, server):
    stand(repo, LINEAR, SPACES)
    server.answer = finding((MERGE, LINEAR, "conflict"), (LINEAR, LINEAR, "conflict"))
    merge, tabs, same = engrain.json("check", MERGE, TABS, LINEAR)
    assert (texts(merge["conflicts"]), merge["model_error"]) == ([LINEAR], None)
    assert tabs["conflicts"] == []
    assert (texts(same["duplicates"]), same["conflicts"]) == ([LINEAR], [])
    assert "judged by scripted" in engrain("check", MERGE).out
    assert len(server.requests) == 1


def test_only_pairs_that_are_new_are_asked_about(engrain, repo, server):
    engrain("check", MERGE)
    assert server.requests == []
    stand(repo, LINEAR)
    engrain("check", MERGE)
    stand(repo, SPACES, LINEAR)
    engrain("check", MERGE)
    assert [list(listed(request, "K")) for request in server.requests] == [[LINEAR], [SPACES]]


def test_of_many_rules_the_nearest_are_shown_though_they_share_no_word(engrain, repo, server):
    stand(
        repo,
        *(f"Widget w{number} belongs to the crew of floor f{number}." for number in range(400)),
        "pnpm only",
    )
    for _ in range(2):
        engrain("check", "Use yarn.")
    (request,) = server.requests
    assert "pnpm only" in listed(request, "K")
    assert 20 < len(listed(request, "K")) < 400


def test_labels_that_were_not_in_the_request_are_ignored(engrain, repo, server):
    stand(repo, LINEAR)
    server.answer = lambda _: '{"pairs": [{"new": "N1", "standing": "K7", "relation": "conflict"}]}'
    assert engrain.json("check", MERGE)[0]["conflicts"] == []


@pytest.mark.parametrize("reply", [Raw(500), "I would rather not."])
def test_on_a_failure_the_offline_verdict_stands_and_says_so(engrain, repo, server, reply):
    stand(repo, SPACES)
    server.answer = lambda _: reply
    (result,) = engrain.json("check", TABS)
    assert texts(result["conflicts"]) == [SPACES]
    assert result["model_error"]
    assert "judged offline" in engrain("check", TABS).err
    assert "judged offline" in engrain("remember", TABS, "--yes", code=1).err
    assert engrain.json("remember", LINEAR, "--yes")["model_error"]
    assert json.loads(
        engrain("import", "-", "--yes", "--json", stdin=json.dumps({"text": "Wrap at 80."})).out
    )["model_error"]


def test_a_conflict_stops_remember_and_import(engrain, repo, server):
    server.answer = finding((MERGE, LINEAR, "conflict"))
    both = "\n".join(json.dumps({"text": text}) for text in (MERGE, LINEAR))
    assert "in the same file" in engrain("import", "-", "--yes", stdin=both, code=1).err
    engrain("remember", LINEAR, "--yes")
    assert "CONFLICT" in engrain("remember", MERGE, "--yes", code=1).err
    assert "CONFLICT" in engrain("import", "-", "--yes", stdin=both, code=1).err
    assert texts(engrain.json("rules")) == [LINEAR]


def test_a_project_without_consent_is_judged_offline(engrain, repo, server):
    configure(provider="openai", url=f"{server.url}/v1", projects="deep")
    stand(repo, SPACES)
    assert texts(engrain.json("check", TABS)[0]["conflicts"]) == [SPACES]
    assert server.requests == []


def test_a_candidate_keeps_its_verdicts_through_later_runs_and_stays_ready(engrain, repo, server):
    twin, guessed = "The interpreter's name ends in a three.", "Never use python3."
    stand(repo, twin, guessed)
    server.answer = lambda _: Raw(500)
    (before,) = engrain.consolidated(failures())
    assert texts(before["conflicts"]) == [guessed]
    server.answer = finding(("python3", twin, "duplicate"))
    judge()
    server.answer = lambda _: Raw(500)
    stand(repo, twin, guessed, LINEAR)
    (after,) = engrain.consolidated(failures(start=3))
    assert (after["state"], texts(after["duplicates"]), after["conflicts"]) == ("ready", [twin], [])
    server.requests.clear()
    approved = engrain.json("approve", after["id"], "--yes")
    assert (texts(approved["duplicates"]), approved["conflicts"], server.requests) == ([twin], [], [])


def test_a_candidate_that_was_decided_meanwhile_is_left_alone(engrain, repo, server):
    stand(repo, LINEAR)
    server.answer = lambda _: Raw(500)
    (candidate,) = engrain.consolidated(failures())

    def dismissing(request):
        engrain("dismiss", candidate["id"], "--yes")
        return finding(("python3", LINEAR, "conflict"))(request)

    server.answer = dismissing
    judge()
    assert engrain.json("candidates", "--all") == []
