import pytest

from engrain.core.sentences import TYPED, first_sentence, sentences


@pytest.mark.parametrize(
    "parts",
    [
        ["Pin it, e.g. Node 20.", "Why?", "It drifts!"],
        ["Print `Done. Bye` last.", "Then exit."],
        ["Run go test ./... first."],
        ["A lone ` hides nothing.", "It ends."],
        ["日付はISO形式で書く。", "例外はない。"],
        [],
    ],
)
def test_written_text_comes_apart_at_its_sentences(parts):
    assert sentences(" ".join(parts)) == parts
    assert first_sentence(" ".join(parts)) == "".join(parts[:1])


def test_typed_text_needs_neither_capitals_nor_stops():
    assert sentences("no. use uv\n\nit is faster", TYPED) == ["no.", "use uv", "it is faster"]
