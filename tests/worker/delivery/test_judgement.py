import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engrain.core import vocabulary
from engrain.core.paths import database_file
from engrain.core.terms import Terms
from engrain.core.words import stem
from engrain.db.recall_index import pack, unpack
from engrain.worker.delivery import indexing
from engrain.worker.delivery.fixes import error_terms
from support.hook import Session, save_rules


@pytest.mark.parametrize(
    ("rule", "fits", "does_not"),
    [
        ("Use pnpm, never npm, to install packages.", "install lodash", "use a shorter name for this file"),
        ("Money is stored as integer cents.", "add a refund button", "store the result in a variable"),
        ("Every Redis key needs a TTL.", "why is our redis full?", "who created Redis?"),
        ("Run terraform plan first.", "apply the terraform change", "write a haiku about terraform"),
        ("Pin GitHub Actions to a SHA.", "add a GitHub action", "read https://github.com/a/actions"),
        ("Write Python tests with pytest.", "add tests for cart.py", "add tests for cart.rs"),
        ("数据库迁移之前必须先备份。", "帮我执行数据库迁移", "帮我修改一下这个文件"),
        ("コミットの前にテストを実行すること。", "この変更をコミットして", "この関数の名前を変更して"),
        ("배포하기 전에 마이그레이션을 확인하세요.", "서버에 배포해줘", "이 파일을 수정해줘"),
        ("Run the tests with make check.", "给购物车写测试", "今天天气怎么样"),
        ("Les factures sont arrondies au centime.", "corrige les factures", "renomme le fichier"),
    ],
)
def test_a_lone_rule_is_given_where_it_fits_and_nowhere_else(repo, rule, fits, does_not):
    save_rules(repo, rule)
    assert rule in Session(repo).prompt(fits)
    assert Session(repo).prompt(does_not) == ""


def test_a_wordy_rule_is_not_given_for_one_word_of_its_explanation(repo):
    rule = (
        "Rebuild the search index after editing a product mapping: otherwise the staging cache serves old "
        "fields, and the CI job that compares them fails on every branch."
    )
    save_rules(repo, rule)
    assert rule in Session(repo).prompt("add a colour field to the product mapping")
    assert [Session(repo).prompt(task) for task in ("fix CI", "start a new branch", "clear the cache")] == [
        ""
    ] * 3


def test_the_more_confident_of_two_like_rules_comes_first(repo):
    save_rules(repo, "Kafka topics use dots.", confidence=0.5)
    save_rules(repo, "Kafka topics use dashes.", confidence=0.95)
    context = Session(repo).prompt("add a kafka topic")
    assert context.index("dashes") < context.index("dots")


def test_one_rule_is_found_among_many_like_it_and_only_changes_are_indexed(repo, monkeypatch):
    save_rules(repo, *(f"Deploy service{number} with make release." for number in range(600)))
    assert Session(repo).prompt("deploy service577").count("service") == 1
    assert "service577" in Session(repo).prompt("deploy service577")
    made, original = [], indexing.triggers
    monkeypatch.setattr(indexing, "triggers", lambda text, *rest: made.append(text) or original(text, *rest))
    save_rules(repo, "Use tabs.")
    assert made == ["Use tabs."]
    with closing(sqlite3.connect(database_file())) as connection:
        before = list(connection.iterdump())
        save_rules(repo)
        assert list(connection.iterdump()) == before


@pytest.mark.parametrize(
    "forms",
    ["query queries queried", "log logs logging", "type typed typing", "migrate migrations migrating"],
)
def test_the_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


def test_every_entry_of_the_vocabulary_can_be_found():
    lines = vocabulary.SOURCE.decode().partition("[meanings]\n")[2].splitlines()
    for label, _, entries in (line.partition(":") for line in lines if line.startswith(("#", "@"))):
        assert [e for e in entries.split() if e != "|" and label not in Terms(e).weights] == []


@given(st.text(st.characters() | st.sampled_from("aG. /-=#@_:1o"), max_size=60))
def test_any_text_has_terms_that_survive_storing(text):
    for terms in (Terms(text).weights, dict.fromkeys(error_terms(text), 1.0)):
        assert unpack(pack(terms).encode().decode()).keys() == terms.keys()
