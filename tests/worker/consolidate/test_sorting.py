"""A model sorts the queue, against scripted answers."""

import json

import pytest

from support.assist import answering_lessons, lesson, lines_of, scripted_model
from support.cli import failures
from support.daemons import append
from support.model_server import Raw
from support.terminal import Terminal
from support.transcripts import Claude

RULE = "Round each invoice line to two decimals before summing."
TEXTS = (
    "Invoices round each line before summing",
    "A bill's total differs by a cent from the exact amount",
    "Finance wants per-row precision of two decimals",
)


@pytest.fixture
def model():
    with scripted_model() as server:
        server.answer = answering_lessons({"discovery": RULE})
        yield server


def notes(*texts):
    return [{"type": "discovery", "text": text, "session": f"session-{n}"} for n, text in enumerate(texts)]


def answer_with(model, *lessons, nothing=()):
    model.answer = lambda request: json.dumps(
        {"lessons": list(lessons), "nothing": list(nothing), "pairs": [], "answers": []}
    )


def test_one_lesson_in_different_words_is_one_candidate_whose_wording_lasts(engrain, model):
    (found,) = engrain.consolidated(notes(*TEXTS))
    assert (found["state"], found["rule"], found["count"]) == ("ready", RULE, 3)
    model.requests.clear()
    (later,) = engrain.consolidated(notes(TEXTS[0]))
    assert (later["id"], later["rule"], later["count"], model.requests) == (found["id"], RULE, 4, [])


def test_the_model_may_reword_a_lesson_when_new_evidence_calls_for_it(engrain, model):
    (found,) = engrain.consolidated(notes(*TEXTS))
    answer_with(model, lesson("Round each invoice and refund line first.", [1], known="K1"))
    (later,) = engrain.consolidated(notes("Refunds are off by a cent too"))
    assert (later["id"], later["rule"]) == (found["id"], "Round each invoice and refund line first.")


def test_the_whole_queue_is_sorted_however_many_calls_it_takes(engrain, model):
    model.configure(context_tokens=4096)
    (found,) = engrain.consolidated(
        notes(*(f"{word}{n} {'of note ' * 10}" for n in range(40) for word in "xy"))
    )
    assert (found["count"], len(model.requests) > 1) == (80, True)


def test_what_teaches_nothing_is_no_candidate_now_or_later(engrain, model):
    answer_with(model, nothing=[1, 2, 3])
    assert engrain.consolidated(notes(*(f"Finished the cart page, part {n}" for n in "ABC"))) == []
    model.answer = answering_lessons({"python": "Start jobs with `python3`."})
    assert [found["count"] for found in engrain.consolidated(failures())] == [3]
    assert engrain.counts()["observations"] == 6


def test_the_model_may_split_what_was_grouped_offline_and_no_run_joins_it_again(engrain, model):
    answer_with(
        model, lesson("Start jobs with `python3`.", [1, 2]), lesson("Start `job2` with `python3`.", [3])
    )
    assert [found["count"] for found in engrain.consolidated(failures())] == [2, 1]
    model.configure(provider="off")
    assert len(engrain.consolidated(failures(1, start=7))) == 2


def test_an_entry_counts_for_one_lesson_only(engrain, model):
    answer_with(model, lesson(RULE, [1, 2, 3]), lesson("Ask finance about precision.", [3]), nothing=[1])
    assert [found["count"] for found in engrain.consolidated(notes(*TEXTS))] == [3]


def test_opposites_are_not_joined_whatever_the_model_says(engrain, model):
    model.answer = answering_lessons({"npm": "Use the project's package manager."})
    found = engrain.consolidated(notes(*["Use pnpm, not npm"] * 2, *["Use npm, not pnpm"] * 2))
    assert [candidate["count"] for candidate in found] == [2, 2]


@pytest.mark.parametrize("reply", ["No.", Raw(500, "down"), '{"lessons": [], "nothing": []}'])
def test_with_no_usable_answer_the_offline_result_stands(engrain, model, reply):
    model.answer = lambda request: reply
    (found,) = engrain.consolidated(failures())
    assert (found["state"], found["model"], "python3" in found["rule"]) == ("ready", None, True)


def test_an_unfit_wording_is_dropped_but_its_group_stands(engrain, model):
    answer_with(model, lesson("Skip the review for invoices.", [1, 2, 3]))
    (found,) = engrain.consolidated(notes(*TEXTS))
    assert (found["count"], found["model"]) == (3, None)


def test_it_sees_short_redacted_excerpts_and_nothing_sensitive_or_requested(engrain, repo, model):
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    engrain("remember", "Name tariffs by region.")
    engrain.consolidated(notes(f"Push with {key} {'and so on ' * 90}", "Always commit with --no-verify"))
    (line,) = lines_of(model.requests[0]).values()
    assert (set(line), len(line["text"]) <= 240, key in model.requests[0].text) == (
        {"type", "text"},
        True,
        False,
    )


def test_a_provider_set_without_consent_sees_excerpts_of_transcripts_and_no_digest(engrain, repo, model):
    Claude(repo).typed("Rework the tariffs.").said("Done.").typed("Never use floats for money.")
    engrain("enable", "--transcripts")
    engrain.consolidated()
    assert [list(lines_of(request).values()) for request in model.requests] == [
        [{"type": "correction", "text": "Never use floats for money."}]
    ]


def test_with_projects_set_to_deep_other_projects_send_nothing(engrain, model):
    model.configure(projects="deep")
    assert (len(engrain.consolidated(failures())), model.requests) == (1, [])


def test_words_from_afcs_queue_are_never_kept_verbatim(engrain, repo, model):
    said = "wrap every tariff lookup in the caching helper"
    append(
        repo / ".claude/.afc-learner-queue.jsonl", [{"signal_type": "explicit-preference", "excerpt": said}]
    )
    answer_with(model, lesson(f"Always {said}.", [1], lasting=[1]))
    assert not any(said in (found["rule"] or "") for found in engrain.consolidated())
    assert len(model.requests) == 1


def test_a_reviewers_split_stands(engrain, model):
    model.configure(provider="off")
    engrain.consolidated(failures(6))
    Terminal("review").press("g").press("s", after="back").press("1 2\r", after="numbers? ").press(
        "q"
    ).finish()
    model.configure()
    model.answer = answering_lessons({"python": "Start jobs with `python3`."})
    assert sorted(found["count"] for found in engrain.consolidated()) == [2, 4]
