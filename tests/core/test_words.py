import pytest

from engrain.core.words import words
from engrain.worker.compare.tokens import tokens
from engrain.worker.consolidate.grouping.signature import read_failure


def terms(text):
    return [token.term for token in tokens(text) if token.term]


def test_words_come_apart_at_humps_and_into_pairs_of_characters():
    assert words("parseHTTPRequest café_Crème 单元测试") == [
        "parse",
        "http",
        "request",
        "cafe",
        "creme",
        "单元",
        "元测",
        "测试",
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("the DB", "databases"),
        ("pull requests", "a PR"),
        ("Ｄｏｃｋｅｒ", "docker"),
        ("indented", "indentation"),
    ],
)
def test_forms_and_synonyms_are_one_term(one, other):
    assert terms(one) == terms(other) != []


@pytest.mark.parametrize(
    ("one", "other"),
    [("settings", "set"), ("locale", "local"), ("invalidate", "invalid"), ("optional", "option")],
)
def test_words_that_only_share_a_stem_are_not(one, other):
    assert terms(one) != terms(other)


def test_a_signature_leaves_out_what_varies_and_keeps_the_rest():
    one = read_failure("E0382 at /tmp/a/lib.rs:14: borrow failed after 3.2s (job 9c41e7a)")
    assert (
        one.signature == read_failure("E0382 at src/x.rs:9: borrow failed after 11s (job 77aa0b1)").signature
    )
    assert (
        one.signature != read_failure("E0277 at src/x.rs:9: borrow failed after 11s (job 77aa0b1)").signature
    )
