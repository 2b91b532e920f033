import pytest

from engrain.worker.sessions.orders import is_standing_order, is_vague
from support.samples import labelled

CUT = "I went through the export module again this morning and there is something that "


@pytest.mark.parametrize(
    "text",
    [
        "never mind, the first version was fine",
        "stop doing that",
        "no, the other one",
        "no worries, carry on",
        "perfect! ship it",
        "never mind, I found it",
        "no pasa nada, sigue",
        "没关系，继续吧",
        "",
        CUT,
        CUT.strip(),
    ],
)
def test_a_prompt_without_a_lesson_is_vague(text):
    assert is_vague(text)
    assert not is_standing_order(text)


def test_no_lasting_preference_is_called_vague():
    lasting = [row["text"] for row in labelled("prompts") if row["durable"]]
    lasting += [
        "don't use any",
        "never mind the linter, always use tabs here",
        "항상 함수에 타입 힌트를 붙이고 \ufffd",
    ]
    assert [text for text in lasting if is_vague(text)] == []


@pytest.mark.parametrize(
    "text",
    [
        "always write timestamps in UTC",
        "never push to trunk",
        "From now on run the linter",
        "stop using os.path",
        "remember: amounts are whole cents",
        "Could you always sort the imports?",
        "from now on sort the imports, will you?",
        "we never squash",
        "nunca uses var",
        "以后都用中文写注释",
    ],
)
def test_a_lasting_order_stands(text):
    assert is_standing_order(text)


@pytest.mark.parametrize(
    "text",
    [
        "use the blue icon",
        "it always crashes on upload",
        "should we always validate here?",
        "I never said that",
        "the orders table is partitioned",
        "remember to push when you're done",
        "use decimals, never floats",
        "es stürzt immer ab",
        "never retry, just this once",
    ],
)
def test_a_one_off_or_a_fact_does_not_stand(text):
    assert not is_standing_order(text)
