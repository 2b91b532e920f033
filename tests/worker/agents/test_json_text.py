import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engrain.worker.agents import json_text

TEXTS = st.text(st.sampled_from('ab"\\/*,:{}[] \né'), max_size=6)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=8,
)
DOCUMENTS = st.dictionaries(TEXTS, VALUES, min_size=1, max_size=4)
INDENTS = st.sampled_from([None, 1, 4, "\t"])


@given(DOCUMENTS, INDENTS, VALUES)
def test_removing_what_was_put_gives_back_the_same_text(document, indent, value):
    text = json.dumps(document, indent=indent)
    changed = json_text.put(text, ("new", "list", 0), value)
    assert json.loads(changed) == document | {"new": {"list": [value]}}
    assert json_text.remove(changed, ("new",)) == text


@given(DOCUMENTS, INDENTS, st.sampled_from(["\n", ' // a, "b\n', " /* }, */\n"]), st.data())
def test_any_member_can_be_replaced_or_removed_among_comments(document, indent, line_end, data):
    text = json.dumps(document, indent=indent).replace("\n", line_end)
    key = data.draw(st.sampled_from(sorted(document)))
    assert json_text.parse(json_text.put(text, (key,), [1]), comments=True) == document | {key: [1]}
    del document[key]
    assert json_text.parse(json_text.remove(text, (key,)), comments=True) == document


@pytest.mark.parametrize("text", ['{\n  "a": 1 // why\n}', "{ // why\n}", '{"a": 1 /* why */}'])
def test_a_comment_before_the_closing_brace_survives(text):
    changed = json_text.put(text, ("b",), 2)
    assert json_text.parse(changed, comments=True)["b"] == 2
    assert json_text.remove(changed, ("b",)) == text


def test_of_repeated_keys_the_one_that_counts_is_changed():
    assert json.loads(json_text.put('{"a": 1, "a": 2}', ("a",), 3)) == {"a": 3}


@pytest.mark.parametrize("text", ['{"a": ",}",}', '{\n  "a": ",}", // why\n}'])
def test_a_comma_after_the_last_member_stays(text):
    changed = json_text.put(text, ("b",), [2])
    assert json_text.parse(changed, comments=True) == {"a": ",}", "b": [2]}
    assert json_text.remove(changed, ("b",)) == text
    assert json_text.parse(json_text.remove(text, ("a",)), comments=True) == {}
