import pytest

from engrain.core import labels
from engrain.core.titles import title_for


@pytest.mark.parametrize(
    ("infer", "text", "label"),
    [
        (labels.infer_domain, "Index the foreign keys in Postgres queries.", "backend"),
        (labels.infer_domain, "Do not mock the database in tests.", "testing"),
        (labels.infer_domain, "Pin the Docker base image.", "devops"),
        (labels.infer_domain, "Spell it with a capital.", ""),
        (labels.infer_category, "Chose integer cents over floats.", "decision"),
        (labels.infer_category, "Fixed the double charge.", "bugfix"),
        (labels.infer_category, "SQLite silently ignores foreign keys.", "gotcha"),
        (labels.infer_category, "Pass the clock in.", "pattern"),
        (labels.infer_rule_type, "Name React hooks with a use prefix.", "naming"),
        (labels.infer_rule_type, "Use tabs instead of spaces.", "style"),
        (labels.infer_rule_type, "Use `uv` instead of `pip`.", "workflow"),
        (labels.infer_rule_type, "Keep SQL in the repository layer.", "architecture"),
    ],
)
def test_labels_follow_the_wording(infer, text, label):
    assert infer(text) == label


@pytest.mark.parametrize(
    ("text", "globs"),
    [
        ("Use tabs in Python files.", ("**/*.py",)),
        ("In YAML and `.toml` files, quote versions.", ("**/*.yaml", "**/*.yml", "**/*.toml")),
        ("Use Python for scripts.", ()),
        ("Use tabs, except in YAML files.", ()),
        ("Do not leave print calls in committed code.", ()),
        ("Do not write source code in Markdown files.", ("**/*.md",)),
    ],
)
def test_only_a_stated_file_type_limits_a_rule(text, globs):
    assert labels.infer_globs(text) == globs


def test_a_home_path_is_told_from_a_project_path():
    assert all(
        map(labels.is_about_this_machine, ["Run `/home/ana/bin/go`.", "Use ~/.cargo", "C:\\Users\\ana"])
    )
    assert not any(map(labels.is_about_this_machine, ["Edit src/home/index.ts.", "It takes ~5 s."]))


@pytest.mark.parametrize(
    ("rule", "title"),
    [
        ("Use `a. B` here. Then more.", "Use `a. B` here"),
        ("Lint `**/*.py` **first**.", "Lint `**/*.py` first"),
        ("Use hooks. Do not use class components.", "Use hooks; do not use class components"),
        (
            "Do not edit files under `generated/`, because they are rebuilt from the schema on each run.",
            "Do not edit files under `generated/`",
        ),
        (
            "When a migration adds a column to a table that is already large, backfill it in batches.",
            "Backfill it in batches",
        ),
    ],
)
def test_a_title_keeps_the_lesson(rule, title):
    assert title_for(rule) == title


def test_a_title_is_short_and_closes_its_code():
    title = title_for(f"Run `{'x' * 200}`.")
    assert len(title) <= 72
    assert title.count("`") % 2 == 0
