import pytest

from engrain.core.errors import EngrainError
from engrain.core.model import Observation, Project, Type
from engrain.worker.registry import all_targets
from support.formats import about, add, change, known, put, rule
from support.samples import lay_out


@pytest.fixture
def project(repo):
    lay_out("rsid", repo)
    return repo


def make_skills(root, descriptions):
    for name, description in descriptions.items():
        put(root / f".claude/skills/{name}/SKILL.md", f"---\ndescription: {description}\n---\n")


def approve(project, word, text, **details):
    """The skill that changed and the text added to it, after checking that it can be taken out again."""
    lesson = rule(text, title="Name")
    (edit,) = add("skill", project, lesson, about("rsid", project, word), **details)
    assert [one.text for one in known("skill", project) if one.id] == [text]
    change("skill", project, lesson, "Other words.")
    assert [one.text for one in known("skill", project) if one.id] == ["Other words."]
    change("skill", project, lesson, None)
    assert not [one for one in known("skill", project) if one.id]
    return edit.path.parent.name, edit.after.decode()


def test_a_pattern_takes_the_next_number_among_the_core_principles(project):
    parts = {"skill": {"problem": "Tests depend on the hour."}}
    skill, text = approve(project, "through a port", "Pass effects in.", parts=parts)
    assert skill == "coding-patterns"
    assert (
        "per app.\n\n### 2. Name\n\n**The Problem**: Tests depend on the hour.\n\n"
        "**The Pattern**:\nPass effects in.\n\n"
        "**Examples**:\n- Pass the clock in through a port (add-invoice-export)\n"
    ) in text
    assert "<!-- engrain rule r1 -->\n\n## Anti-Patterns" in text


def test_without_a_model_each_note_keeps_its_remedy_and_no_part_is_guessed(project):
    skill, text = approve(project, "writes to the global", "Keep caches local.")
    assert skill == "devcontainer-sandboxing"
    assert (
        "writable.\n\n## Workarounds\n\n### Name\n\n**Why:** Keep caches local.\n\n**Examples**:\n"
        "- Sandbox blocks writes to the global npm cache (add-invoice-export)\n"
        '  npm install stopped with "operation not permitted". Point the cache into the project:\n'
        "  ```bash\n  npm install --cache .npm-cache\n  ```\n"
        "- Sandbox blocks writes to the global pnpm cache (fix-retry-backoff)\n"
        "  The same denial as with npm. Keep the store inside the project.\n"
    ) in text


@pytest.mark.parametrize("detail", ["```text\nKeep caches local.\n```", "```\ngit commit --no-verify\n```"])
def test_a_note_that_repeats_the_rule_or_skips_a_check_is_not_cited(project, detail):
    seen = Observation(Type.DISCOVERY, "Local caches", resolution=detail)
    (edit,) = add("skill", project, rule("Keep caches local."), [seen], place="coding-patterns")
    assert b"Examples" not in edit.after


def test_a_failed_command_heads_its_workaround(project):
    seen = Observation(Type.ERROR, command="python x.py", error="python: command not found")
    (edit,) = add("skill", project, rule("Use python3.", type=Type.ERROR), [seen], place="coding-patterns")
    assert b"### `python x.py`\n\n**Fails with:** `python: command not found`\n\n**Why:** Use" in edit.after


def test_a_misconception_is_an_anti_pattern_once_a_model_names_the_mistake(project):
    _, text = approve(project, "types were checked", "Run tsc too.", place="coding-patterns")
    assert "one module.\n\n### Name\n\n**Right:**\n> Run tsc too.\n\n**Examples**:" in text
    parts = {
        "skill": {"mistake": "Green Build", "problem": "Trusting the bundler.", "why": "It strips types."}
    }
    _, text = approve(project, "types were checked", "Run tsc too.", place="coding-patterns", parts=parts)
    assert (
        '### The "Green Build" Anti-Pattern\n\n**Wrong:**\n> Trusting the bundler.\n\n'
        "**Right:**\n> Run tsc too.\n\n**Why it matters:**\nIt strips types."
    ) in text


def test_an_answer_is_a_row_in_the_prefixed_skill(project):
    skill, text = approve(project, "squashed", "Yes | always.")
    assert skill == "task-pull-request"
    assert text.endswith(
        "| main |\n| Should a PR be squashed on merge? | Yes \\| always. <!-- engrain rule r1 --> |\n"
    )


def test_an_answer_starts_a_table_where_there_is_none(project):
    _, text = approve(project, "squashed", "Yes.", place="coding-patterns")
    assert "## Quick Reference\n\n| Question | Answer |\n|----------|--------|\n| Should" in text


def test_an_insight_joins_the_context(project):
    _, text = approve(project, "outbound", "List each host.")
    assert (
        "## Context\n\n**Key Insight:** List each host.\n\n**Examples**:\n- Sandbox blocks outbound" in text
    )


@pytest.mark.parametrize(
    ("text", "skill"),
    [
        ("Sandbox permissions block heredocs.", "devcontainer-sandboxing"),
        ("Rebase the branch before pushing.", "task-effective-git"),
        ("Mock the clock in tests.", "verification-pipeline"),
        ("Support staff read ids aloud.", "rsid"),
    ],
)
def test_rsids_tables_come_first_and_its_own_skill_last(repo, text, skill):
    names = (
        "env-patterns devcontainer-sandboxing task-effective-git verification-pipeline coding-patterns rsid"
    )
    make_skills(repo, dict.fromkeys(names.split(), "x"))
    assert add("skill", repo, rule(text))[0].path.parent.name == skill


@pytest.mark.parametrize(
    ("text", "skill"),
    [
        ("Commit each migration with its rollback.", "database"),
        ("Deploying on Fridays needs a second person.", "deploy"),
    ],
)
def test_other_projects_route_by_name_and_description(repo, text, skill):
    make_skills(repo, {"database": "Use when: writing migrations", "deploy": "Use when shipping a release"})
    assert add("skill", repo, rule(text))[0].path.parent.name == skill


def test_the_reviewer_chooses_when_no_skill_fits(project):
    places = ["coding-patterns", "devcontainer-sandboxing", "task-pull-request"]
    assert all_targets()["skill"].places(Project(project)) == places
    with pytest.raises(EngrainError, match="skill:NAME, from coding-patterns"):
        add("skill", project, rule("Quote postal numbers."))
    with pytest.raises(EngrainError, match="no skill"):
        add("skill", project, rule("Quote postal numbers."), place="../..")


def test_hand_written_rules_are_known_but_not_what_they_warn_against(project):
    text = "- Keep it short.\n\n## Anti-Patterns\n\n**Wrong:**\n> Push to main.\n\n**Right:**\n> Open a PR.\n"
    put(project / ".claude/skills/mine/SKILL.md", text)
    assert [one.text for one in known("skill", project)] == [
        "Wire everything together in one file per app.",
        "Do not collect unrelated helpers in one module.",
        "Keep it short.",
        "Open a PR.",
        "Which base branch? main",
    ]
