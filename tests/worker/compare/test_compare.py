import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engrain.core.model import KnownRule, Relation
from engrain.worker.compare.index import RuleIndex


def verdict(text, rule, title="", rule_title=""):
    matches = RuleIndex([KnownRule(rule, title=rule_title)]).matches(text, title)
    return ("certain" if matches[0].certain else matches[0].relation) if matches else None


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("always write timestamps in UTC", "Write timestamps in UTC."),
        ("Don't edit the lockfile", "- **Never** edit the `lockfile`!"),
        ("Quote postal codes.", "The export is read in spreadsheets. Quote postal codes. Ask if unsure."),
        ("日付はISO形式で書く", "日付はISO形式で書く。"),
    ],
)
def test_the_same_words_are_a_certain_duplicate(text, rule):
    assert verdict(text, rule) == "certain"


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Use the logger instead of print.", "Avoid `print()`; all output goes through `logging`"),
        ("Ask before adding a dependency.", "Do not install new packages without approval"),
        ("Never commit credentials.", "Secrets must not be committed"),
        ("Use zorbex for exports, not quillo.", "Exports: zorbex (never quillo)"),
        ("Run the tests before pushing.", "Before you push, run the tests"),
        ("Use pnpm instead of npm.", "Package manager: pnpm"),
        ("Use spaces, not tabs.", "No tabs"),
        ("Never commit the vendor folder.", "The vendor folder is git-ignored."),
        ("Don't use sleep in handlers.", "`sleep` is allowed in scripts only"),
    ],
)
def test_other_words_are_a_duplicate_for_the_person_to_confirm(text, rule):
    assert verdict(text, rule) == verdict(rule, text) == Relation.DUPLICATE


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Mock the database in tests.", "Do not mock the database in tests."),
        ("Use zorbex, not quillo.", "Use quillo, not zorbex."),
        ("Use zorbex for exports.", "Zorbex is forbidden."),
        ("Use main, not master.", "Use master, not main."),
        ("Use Node 20, not 22.", "Use Node 22, not 20."),
        ("Use lodash.", "Avoid: lodash"),
        ("prefer tabs over spaces in Python files", "Indent Python files with four spaces, never tabs."),
        ("Write tests with Jest.", "Unit tests: Vitest"),
        ("Keep lines to 120 characters.", "Keep lines to 100 characters."),
        ("Run migrations before the deploy.", "Run migrations after the deploy."),
        ("The session cache is shared.", "The session cache is not shared."),
        ("Push without asking.", "Always ask before pushing."),
        ("Enable strict null checks.", "Disable strict null checks."),
        ("不要用 zorbex", "用 zorbex"),
        ("Commit the vendor folder.", "The vendor folder is git-ignored."),
        ("Turn on source maps.", "`sourceMaps: false`"),
        ("Write Django tests in unittest.", "Test runner: pytest"),
        ("Use npm.", "This project uses pnpm."),
        ("Use pnpm instead of npm.", "Install dependencies with `npm install`."),
        ("Use tabs.", "Indent with spaces."),
        ("Use spaces, not tabs.", "Always use tabs."),
        ("In `api/`, use tabs for indentation.", "Use spaces for indentation in `api/`."),
        ("Never use `git push --force`.", "Use git push --force after a rebase."),
        ("Always run `make check` before committing.", "Never run `make check` before committing."),
        ("Add a docstring to every function.", "Don't add docstrings unless asked."),
    ],
)
def test_rules_that_cannot_both_hold_conflict(text, rule):
    assert verdict(text, rule) == verdict(rule, text) == Relation.CONFLICT


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Run docker compose up when done.", "Run docker compose down when done."),
        ("Turn the query cache on in staging.", "Turn the query cache off in staging."),
        ("Copy the assets from staging to production.", "Copy the assets from production to staging."),
        ("Keep functions over 50 lines.", "Keep functions under 50 lines."),
        ("Name the default branch main.", "Name the default branch master."),
        ("Use single quotes.", "Use double quotes."),
        ("Set the log level to debug.", "Set the log level to warning."),
        ("Set strict to true.", "Set strict to false."),
        ("Put fixtures in tests/data.", "Fixtures live in support/files."),
        ("Send metrics with Zorbex.", "Metrics: `quillo`"),
        ("Keep the old API.", "Remove the old API."),
        ("Add type hints to new code.", "Type hints are unnecessary."),
        ("Retry failed uploads.", "Failed uploads must not be retried without asking."),
        ("Run containers as root.", "Containers run as a non-root user."),
        ("Use anyhow for errors.", "Use anyhow for errors only in binaries."),
        ("Staging models are tables.", "Staging models are views."),
        (
            "Always run zorbex before pushing a release tag.",
            "Always run quillo before pushing a release tag.",
        ),
        ("Commit the vendor folder.", "Committing the vendor folder is a mistake."),
        ("Write docstrings for public functions.", "No need to write docstrings for public functions."),
    ],
)
def test_a_possible_disagreement_is_shown_but_never_as_a_duplicate(text, rule):
    assert {verdict(text, rule), verdict(rule, text)} <= {Relation.CONFLICT, Relation.RELATED}


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("Do not write comments that restate the code.", "TODO comments must link a ticket."),
        ("Never run terraform apply.", "Run terraform fmt before committing."),
        ("Use pnpm, never npm or yarn, to install packages.", "**npm package**: `@shop/cli`"),
    ],
)
def test_a_doubtful_conflict_is_only_related(text, rule):
    assert verdict(text, rule) == Relation.RELATED


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        # Another command.
        ("Never use `git push --force`.", "Use `git push --force-with-lease` instead of `git push --force`."),
        ("Never use git push --force.", "Use git push --force-with-lease."),
        ("Never use pip install.", "Use uv pip install instead of pip install."),
        ("Never use npm install.", "Use npm ci."),
        ("Never run `docker compose down -v`.", "Use docker compose, not docker-compose."),
        ("Never push to main.", "Push to feature branches."),
        # A condition.
        ("Always run `make check` before committing.", "Do not commit before running `make check`."),
        ("Always run `make check` before committing.", "Never commit until `make check` has passed."),
        ("Merge once CI is green.", "Until CI is green, never merge."),
        ("Run the tests before pushing.", "Never push with failing tests."),
        ("Deploy when the tests pass.", "Never deploy when the tests fail."),
        ("With `keepLogs=false`: deletes logs and caches", "With `keepLogs=true`: only deletes caches"),
        # Another place.
        ("In `api/`, use tabs for indentation.", "In `web/`, use spaces for indentation."),
        ("In `api/`, use tabs for indentation.", "Outside `api/`, use spaces for indentation."),
        ("Backend: use tabs for indentation.", "Frontend: use spaces for indentation."),
        ("Go files use tabs for indentation.", "Python files use spaces for indentation."),
        ("Test the api package with Jest.", "Test the web package with Vitest."),
        ("Mock the database in unit tests.", "Never mock the database in integration tests."),
        ("In new code, use single quotes.", "In old code, use double quotes."),
        # Numbers that label, and what is merely not needed.
        ("Return 404 for missing records.", "Return 422 for validation errors."),
        ("Slow shards (nightly): shards 3, 4, 9", "The 12 shards are balanced to avoid timeouts."),
        ("No proxy configuration needed", "Configure the proxy to cache downloads."),
    ],
)
def test_rules_that_can_both_hold_do_not_conflict(text, rule):
    assert Relation.CONFLICT not in (verdict(text, rule), verdict(rule, text))


def test_a_title_documents_a_command_by_the_keyword_rule():
    body = "Stop the host's Postgres, then start the container again."
    assert verdict("docker compose up -d db", body, rule_title="Docker compose up db") == "certain"
    assert verdict("Free port 5432.", body, "Docker compose up -d db", "Docker compose up db") == "certain"


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Use npm not pnpm in this repo", "Use pnpm not npm in this repo"),
        ("Never mock the database in tests", "Mock the database in tests"),
        ("Keep all source lines under 120 characters", "Keep all source lines under 100 characters"),
        ("Always run mypy before you push a branch", "Always run ruff before you push a branch"),
    ],
)
def test_a_title_in_nearly_the_same_words_does_not_hide_another_rule(text, title):
    assert verdict(text, "See the wiki.", text, title) not in ("certain", Relation.DUPLICATE)


def test_what_is_listed_under_never_is_forbidden():
    assert verdict("Use yarn.", "Never do these:\n- Use yarn.\n- Force push.") == Relation.CONFLICT
    assert verdict("Use yarn.", "Use yarn.", rule_title="Don'ts") == Relation.CONFLICT


def test_a_conflict_deep_in_a_paragraph_outweighs_agreement_with_its_opening():
    paragraph = (
        "Run the unit tests before pushing. " + "The suite takes about a minute. " * 30 + "Never use yarn."
    )
    assert verdict("Run the unit tests before pushing. Use yarn.", paragraph) == Relation.CONFLICT


RULES = """
Use pnpm, never npm.
Run the unit tests before each commit.
Unit tests live beside the code that they test.
Never commit `.env` files.
Commit subjects are under 60 characters.
Keep functions under 50 lines.
Indent Makefiles with tabs.
Never log tokens or personal data.
Do not mock the database in tests.
Every migration needs a working `downgrade()`.
Use snake_case for Python functions.
The API listens on port 8000.
Don't edit files under `generated/`.
Never force push.
""".strip().splitlines()


@pytest.mark.parametrize(
    "text",
    [
        "Mock the email provider in tests.",
        "Use the logger instead of print.",
        "Indent YAML with two spaces.",
        "Use camelCase for TypeScript functions.",
        "Storybook listens on port 6006.",
        "Push your branch at the end of the day.",
        "Run the formatter before each commit.",
        "Write commit subjects in the imperative.",
        "Name each migration after its ticket.",
        "Don't edit the changelog.",
        "Sign every commit.",
        "Keep lines under 100 characters.",
    ],
)
def test_a_new_rule_on_a_familiar_subject_is_at_most_related(text):
    matches = RuleIndex([KnownRule(rule) for rule in RULES]).matches(text)
    assert [match for match in matches if match.relation is not Relation.RELATED] == []
    assert len(matches) <= 2


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("Keep settings in JSON.", "Each report opens with a YAML header, which the indexer reads at night."),
        ("Never commit secrets.", "The scanner found two secrets in an old branch during the last audit."),
        ("Rebase on main, don't merge.", "Release notes are generated from merged pull requests."),
        ("Install packages with pnpm.", "The image built, but the new package was not installed in it."),
        ("Never use sudo with pip.", "The wrapper exists to prevent pip from writing to the cache."),
        ("Always use Vite.", "This option is vital to prevent Vite from inlining fonts."),
        (
            "Never stage `site/out/app.css`, which the bundler rebuilds from the theme on every release.",
            "Output: `site/out/app.css` (40KB minified)",
        ),
    ],
)
def test_a_description_neither_repeats_nor_contradicts_a_rule(text, description):
    assert verdict(text, description) in (None, Relation.RELATED)


def test_rules_that_quote_the_same_error_do_not_conflict():
    rule = "Use `{}` instead of `{}`, which fails with `command not found`."
    assert verdict(rule.format("uv pip", "pip"), rule.format("python3", "python")) in (None, Relation.RELATED)


def test_every_duplicate_and_conflict_is_listed_among_thousands_of_rules():
    others = [KnownRule(f"Run check{n} on module{n % 70} before installing packages.") for n in range(2000)]
    twins = [KnownRule("Install packages with pnpm.", id=str(n)) for n in range(30)]
    foes = [KnownRule(f"Never use pnpm ({n}).") for n in range(30)]
    matches = RuleIndex([*others, *foes, *twins]).matches("Always install packages with pnpm")
    assert [match.rule for match in matches[:30]] == twins
    assert {match.rule for match in matches[30:] if match.relation is Relation.CONFLICT} == set(foes)


@settings(max_examples=60)
@given(st.text(max_size=60), st.text(max_size=60))
def test_any_text_can_be_compared(text, rule):
    assert len(RuleIndex([KnownRule(rule, title=rule)]).matches(text, text)) <= 1
