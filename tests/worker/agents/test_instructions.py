import pytest

from engrain.worker.agents.instructions import Stance, rules_in, stances

GOOD = "Install packages with pnpm."


@pytest.mark.parametrize(
    "text",
    [
        "Bad:\n- Use yarn.\n\nGood:\n- {good}",
        "**Wrong**\n\nUse yarn.\n\n{good}",
        "## Bad examples\n\n- Always use yarn.\n\n### More\n\n- Use bun.\n\n## Packages\n\n{good}",
        "## Common mistakes\n\n- Use yarn.\n\n### Correct\n\n- {good}",
        "- Incorrect:\n  - Use yarn.\n- {good}",
        "- ❌ Use yarn.\n- {good}",
        "- Use yarn. ✗\n- {good}",
        "- **Bad**: use yarn\n- {good}",
        "- Use yarn (wrong)\n- ~~Use bun.~~\n- {good}",
        "Example of bad code:\n\n> Use yarn.\n\n{good}",
        "| Tool | Use |\n|---|---|\n| yarn | always |\n\n{good}",
        "## Use yarn\n\n**Packages**\n\nSee also:\n\n```sh\nyarn add x\n```\n\n{good}",
        "- [Use yarn](docs/yarn.md)\n- [API](a.md) - the endpoints\n- Docs: https://example.com\n- {good}",
        "@docs/style.md\n\n[yarn]: https://example.com\n\n{good}",
    ],
)
def test_what_only_shows_or_points_is_no_rule(text):
    assert list(rules_in(text.format(good=GOOD))) == [GOOD]


@pytest.mark.parametrize(
    "title",
    [
        "## Things we must not do",
        "### 🚫 DON'T",
        "## What NOT to do",
        "## Libraries to avoid",
        "# Prohibited practices",
        "**Never**",
        "When adding a package, you must never:",
        "The following are strictly forbidden:",
    ],
)
def test_a_list_of_what_is_forbidden_says_so_in_each_rule(title):
    text = f"{title}\n\n- Use yarn.\n- Do not use bun.\n\n# Packages\n\n- {GOOD}"
    assert list(rules_in(text)) == ["Never: Use yarn.", "Do not use bun.", GOOD]


@pytest.mark.parametrize(
    "title",
    [
        "## Do's and Don'ts",
        "## Do NOT import CSS in components",
        "## Yarn is forbidden",
        "## Error handling",
        "Never use yarn. The right way:",
        "- Never use `any`",
    ],
)
def test_a_title_that_forbids_one_thing_leaves_the_rules_below_it_alone(title):
    assert list(rules_in(f"{title}\n\n  - {GOOD}"))[-1] == GOOD


@pytest.mark.parametrize(
    "rule",
    ["❌ Never use yarn.", "Follow [the guide](a.md) for names.", "Run the tests:", "Bad input gets a 400."],
)
def test_a_rule_may_hold_a_cross_a_link_or_a_colon(rule):
    assert list(rules_in(f"- {rule}")) == [rule]


@pytest.mark.parametrize(
    ("before", "stance"),
    [
        ("Run:", Stance.MEANT),
        ("Wrong:", Stance.BAD_EXAMPLE),
        ("Do not run it like so:", Stance.BAD_EXAMPLE),
        ("## Don't use pip", Stance.BAD_EXAMPLE),
        ("Bad:\n\n```\nyarn\n```\n\nGood:", Stance.MEANT),
    ],
)
def test_code_is_meant_unless_something_above_it_warns(before, stance):
    assert list(stances(f"{before}\n\n```\npip install x\n```\n"))[-1][1] is stance
