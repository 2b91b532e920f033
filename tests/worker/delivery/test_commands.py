import pytest

from engrain.core.model import Scope
from engrain.worker.agents.blocks import block
from support.hook import save_rules

REDIS = "Every Redis cache key needs a TTL."
TEXTS = [
    REDIS,
    "Don't pass --force-with-lease to C++ builds (50% slower).",
    "Read NEXT_PUBLIC_* from src/env.ts",
    "Le café utilise l'ÉTAT.",
    "数据库迁移之前必须先备份。",
    "테스트를 먼저 실행하세요",
    "Use the latest linter.",
]


def texts(engrain, *arguments):
    return [found["text"] for found in engrain.json("search", *arguments)]


def test_recall_shows_the_rules_that_apply_and_why(engrain, repo):
    (rule_id, *_) = save_rules(repo, *TEXTS)
    (found,) = engrain.json("recall", "cache the rates in redis")
    wanted = {"id": rule_id, "text": REDIS, "scope": "personal", "path": None, "confidence": 0.8}
    assert wanted.items() <= found.items()
    assert '"redis"' in found["why"]
    assert "personal rule, high confidence" in engrain("recall", "cache", "it", "in", "redis").out
    assert "No rule applies" in engrain("recall", "say hello").err


def test_recall_sees_a_file_that_has_just_changed(engrain, repo):
    engrain("enable")
    (repo / "AGENTS.md").write_text(block("a", REDIS))
    assert [found["path"] for found in engrain.json("recall", "cache in redis")] == [str(repo / "AGENTS.md")]


@pytest.mark.parametrize("command", ["recall", "search"])
def test_global_rules_are_found_outside_any_project(engrain, repo, home, monkeypatch, command):
    save_rules(repo, REDIS, scope=Scope.GLOBAL)
    monkeypatch.chdir(home)
    assert [found["scope"] for found in engrain.json(command, "redis cache")] == ["global"]


def test_search_takes_punctuation_quotes_and_any_script(engrain, repo):
    save_rules(repo, *TEXTS)
    engrain.consolidated([{"text": text} for text in TEXTS])
    cases = {
        "KEYS redis": 0, '"cache key"': 0, "caching": 0, "don't": 1, "c++": 1, "to --force-with-lease": 1,
        "50%": 1, "(50%": 1, "NEXT_PUBLIC_*": 2, "src/env.ts": 2, "cafe": 3, "état": 3, "迁移": 4, "备": 4,
        "테스트": 5, '"key cache"': None, "test": None, "redis OR linter": None, "_%": None, '"': None,
        "'; DROP TABLE rules; --": None,
    }  # fmt: skip
    for where in ("rules", "observations"):
        found = {query: texts(engrain, query, "--in", where) for query in cases}
        assert found == {query: [] if at is None else [TEXTS[at]] for query, at in cases.items()}


def test_search_lists_the_newest_by_category_and_never_ingests(engrain):
    engrain.consolidated(
        [
            {"text": f"Note {day}", "category": category}
            for day, category in ((1, "gotcha"), (2, "pattern"), (3, "gotcha"))
        ],
    )
    engrain.queue([{"text": "Note 4"}])
    assert texts(engrain, "--in", "observations", "--limit", 2) == ["Note 3", "Note 2"]
    assert texts(engrain, "--in", "observations", "--category", "Gotcha") == ["Note 3", "Note 1"]
    assert texts(engrain) == []


def test_search_covers_rule_files_and_the_library_but_no_other_project(engrain, repo, tmp_path):
    save_rules(tmp_path / "other", "Redis is elsewhere.")
    save_rules(repo, "Redis was retired.", active=False)
    (repo / "CLAUDE.md").write_text(f"- {REDIS}\n")
    page = repo / "docs/learnings/gotcha/keys.md"
    page.parent.mkdir(parents=True)
    page.write_text(
        "---\ntitle: Keys pile up\ntags: [eviction]\n---\n\nRedis keeps all.\n\n## Fix\n\nSet a cap.\n"
    )
    assert sorted(texts(engrain, "redis")) == [REDIS, "Set a cap."]
    for arguments in (["pile"], ["keeps"], ["eviction"], ["--category", "gotcha"]):
        assert [found["path"] for found in engrain.json("search", *arguments)] == [str(page)]
