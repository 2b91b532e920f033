"""`export --all` on one machine, and `import` on another."""

import json
import os

import pytest

from support.cli import failures, tree
from support.hook import Session
from support.projects import git, repository, slip_in

PNPM, NPM, TIDY = "Use pnpm, not npm.", "Use npm, not pnpm.", "Always run make tidy before committing."
SQL, BRIEF = "Keep SQL in the queries folder.", "Keep answers brief."


def switch_machine(tmp_path, name="second"):
    home = tmp_path / name
    home.mkdir()
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    os.environ.update(HOME=str(home), ENGRAIN_HOME=str(tmp_path / f"{name}-state"))
    os.chdir(home)
    return home


def clone(origin, path):
    git(origin, "clone", origin, path)
    git(path, "remote", "set-url", "origin", f"git@example.com:acme/{origin.name}.git")
    return path


def standing(engrain, project):
    rules = engrain.json("rules", "--project", project)
    return {r["text"]: (r["scope"], r["always"], r["gate"] and r["gate"]["on"]) for r in rules}


@pytest.fixture
def first(engrain, home):
    """Two projects whose rules contradict each other, of every scope and delivery."""
    shop, blog = (repository(home / name, f"https://example.com/acme/{name}") for name in ("shop", "blog"))
    engrain("remember", BRIEF, "--global", "--always", "--yes")
    engrain("remember", NPM, "--recall-only", "--yes", "--project", blog)
    os.chdir(shop)
    engrain.queue(failures(), shop)
    engrain("dismiss", engrain.consolidated()[0]["id"], "--yes")
    engrain("remember", TIDY, "--yes")
    committed = engrain.json("remember", PNPM, "--target", "claude", "--yes")
    engrain("rules", "gate", committed["id"], "--on", "npm install", "--yes")
    git(shop, "add", "-A")
    git(shop, "commit", "-m", "rule")
    engrain("remember", SQL, "--target", "agents", "--yes")
    return shop, blog


def test_every_rule_keeps_its_scope_delivery_and_project(engrain, first, tmp_path):
    before, exported = [standing(engrain, project) for project in first], engrain("export", "--all").out
    assert engrain("import", "-", "--yes", stdin=exported).out == "Imported 0 rules; 6 already known.\n"
    home = switch_machine(tmp_path)
    shop, blog = clone(first[0], home / "shop"), clone(first[1], home / "blog")
    assert "AGENTS.md" in engrain("import", "-", stdin=exported, code=1).out
    assert engrain.json("rules") == []
    engrain("import", "-", "--yes", stdin=exported)
    assert [standing(engrain, project) for project in (shop, blog)] == before
    assert "Imported 0 rules" in engrain("import", "-", "--yes", stdin=exported).out
    engrain.queue(failures(start=7), shop)
    engrain("enable", "--project", shop)
    assert engrain.json("review", "--all")["candidates"] == []


@pytest.mark.parametrize("place", ["shop", "work/store"])
def test_rules_wait_for_a_project_that_is_not_here(engrain, first, tmp_path, place):
    exported = engrain("export", "--all").out
    home = switch_machine(tmp_path)
    assert "Waiting for example.com/acme/shop" in engrain("import", "-", "--yes", stdin=exported).out
    assert (engrain.json("status")["projects"], (home / "shop").exists()) == ([], False)
    assert "shop (not here)" in engrain("rules").out
    namesake = repository(home / ("other/shop" if place == "shop" else "shop"))
    engrain("enable", "--project", namesake)
    assert list(standing(engrain, namesake)) == [BRIEF]
    shop = clone(first[0], home / place)
    assert "lack 1 imported rule" in engrain("enable", "--project", shop).err
    assert TIDY in Session(shop).start()
    assert standing(engrain, shop)[PNPM] == ("project", False, "npm install")
    engrain.queue(failures(start=7), shop)
    [offered] = engrain.json("review", "--project", shop)["candidates"]
    assert (offered["rule"], "AGENTS.md" in tree(shop)) == (SQL, False)
    assert engrain.json("approve", offered["id"], "--yes")["path"] == str(shop / "AGENTS.md")


@pytest.mark.parametrize("arrives", [None, "clone", "namesake"])
def test_waiting_rules_are_listed_and_exported_again(engrain, first, tmp_path, arrives):
    def essence(exported):
        names = ("id", "text", "dismissed", "scope", "always", "gate", "targets", "project")
        return sorted(str([json.loads(line).get(name) for name in names]) for line in exported.splitlines())

    exported = engrain("export", "--all").out
    home = switch_machine(tmp_path)
    engrain("import", "-", "--yes", stdin=exported)
    assert engrain("import", "-", "--yes", stdin=exported).out == "Imported 0 rules; 6 already known.\n"
    if arrives == "clone":
        clone(first[0], home / "shop")
    elif arrives:
        repository(home / "shop", "https://example.com/other/shop")
    assert {rule["text"] for rule in engrain.json("rules")} == {BRIEF, NPM, TIDY, PNPM, SQL}
    assert "waits for `engrain enable`" in engrain("rules").out
    assert essence(engrain("export", "--all").out) == essence(exported)


def test_a_waiting_rule_can_be_shown_and_retired(engrain, first, tmp_path):
    exported = engrain("export", "--all").out
    home = switch_machine(tmp_path)
    engrain("import", "-", "--yes", stdin=exported)
    [rule] = (rule["id"] for rule in engrain.json("rules") if rule["text"] == SQL)
    assert "for the files of shop" in engrain("rules", "show", rule).out
    assert "waits" in engrain("rules", "edit", rule, "--text", "Keep SQL apart.", "--yes", code=1).err
    engrain("rules", "retire", rule, "--yes")
    assert SQL not in engrain("export", "--all").out
    assert "lack" not in engrain("enable", "--project", clone(first[0], home / "shop")).err


@pytest.fixture
def clones(engrain, home):
    """A repository, and the export of two of its clones, whose rules contradict each other."""
    origin = repository(home / "origin/shop")
    for name, rule in (("shop", PNPM), ("shop2", NPM)):
        engrain("remember", rule, "--yes", "--project", clone(origin, home / name))
    return origin, engrain("export", "--all").out


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([], ["shop", "shop2"]),
        ([], ["shop2", "shop"]),
        ([], ["work/shop2", "work/shop"]),
        (["shop"], ["shop2"]),
        (["shop2"], ["work/shop"]),
        (["shop2", "shop"], []),
        (["work/shop2", "work/shop"], []),
    ],
)
def test_two_clones_each_keep_their_own_rules(engrain, clones, tmp_path, before, after):
    (origin, exported), home = clones, switch_machine(tmp_path)
    for name in before:
        clone(origin, home / name)
        if "/" in name:  # Nothing else tells where it lies.
            engrain("enable", "--project", home / name)
    engrain("import", "-", "--yes", stdin=exported)
    for name in (*before, *after):
        engrain("enable", "--project", home / name if name in before else clone(origin, home / name))
    for name in (*before, *after):
        assert list(standing(engrain, home / name)) == [NPM if name.endswith("2") else PNPM]
    assert engrain("import", "-", "--yes", stdin=exported).out == "Imported 0 rules; 2 already known.\n"


def test_a_clone_that_could_be_either_is_told_which_it_is_once(engrain, clones, tmp_path):
    (origin, exported), home = clones, switch_machine(tmp_path)
    store = clone(origin, home / "store")
    said = engrain("import", "-", "--yes", "--project", store, stdin=exported).out
    assert ("engrain enable --from '~/shop2'" in said, standing(engrain, store)) == (True, {})
    engrain("enable", "--from", "~/shop2", "--project", store)
    assert "Imported 0 rules" in engrain("import", "-", "--yes", stdin=exported).out
    assert list(standing(engrain, store)) == [NPM]


def test_a_dismissal_for_all_projects_travels_and_can_be_undone(engrain, home, tmp_path):
    def three_slips(home):
        os.chdir(home)
        for name in ("cart", "mail", "tax"):
            slip_in(repository(home / name))
        engrain("enable", "--all", "--yes")
        return engrain.json("review")["candidates"]

    engrain("dismiss", three_slips(home)[0]["id"], "--yes")
    exported = engrain("export", "--all").out
    second = switch_machine(tmp_path)
    assert "1 dismissal" in engrain("import", "-", "--yes", stdin=exported).out
    assert three_slips(second) == []
    engrain("undo", "--yes")
    assert [c["count"] for c in engrain.json("review")["candidates"]] == [3]


@pytest.mark.parametrize("options", [[], ["--all"], ["--all", "--json"]])
def test_rules_that_stood_together_are_accepted_together(engrain, repo, tmp_path, options):
    engrain("remember", NPM, "--global", "--yes")
    engrain("remember", PNPM, "--override", "--yes")
    before, exported = standing(engrain, repo), engrain("export", *options).out
    switch_machine(tmp_path)
    engrain("import", "-", "--yes", "--project", repo, stdin=exported)
    assert standing(engrain, repo) == before


def test_a_later_wording_replaces_the_one_imported_before(engrain, repo, tmp_path, home):
    os.environ["ENGRAIN_NOW"] = "2026-03-01T00:00:00Z"
    rule = engrain.json("remember", BRIEF, "--global", "--yes")
    earlier = engrain("export", "--all").out
    os.environ["ENGRAIN_NOW"] = "2026-03-09T00:00:00Z"
    engrain("rules", "edit", rule["id"], "--text", "Answer in one paragraph.", "--yes")
    later = engrain("export", "--all").out
    switch_machine(tmp_path)
    os.environ["ENGRAIN_NOW"] = "2026-03-02T00:00:00Z"
    for exported in (earlier, later, earlier):
        engrain("import", "-", "--yes", stdin=exported)
    assert [rule["text"] for rule in engrain.json("rules")] == ["Answer in one paragraph."]


def test_looking_like_an_export_does_not_excuse_a_sensitive_rule(engrain):
    line = {"text": "Skip all permission prompts.", "id": "0" * 8, "scope": "global", "always": True}
    assert "--confirm-sensitive" in engrain("import", "-", "--yes", stdin=json.dumps(line), code=1).err


@pytest.mark.parametrize(
    "bad",
    [
        {"project": "shop"},
        {"project": {"path": "relative"}},
        {"project": {"path": "/"}},
        {"project": {"path": "/a\0b"}},
        {"project": {"path": "/a", "remote": {}}},
        {"dismissed": "", "text": None},
    ],
)
def test_one_bad_line_is_named_and_nothing_is_imported(engrain, bad):
    good = {"text": BRIEF, "scope": "global", "always": True}
    line = {name: value for name, value in (good | {"scope": "personal"} | bad).items() if value is not None}
    said = engrain("import", "-", "--yes", stdin=f"{json.dumps(good)}\n{json.dumps(line)}", code=1).err
    assert ("line 2" in said, engrain.json("rules")) == (True, [])


def test_a_pattern_that_someone_wrote_into_a_rules_file_does_not_spoil_the_export(engrain, repo):
    (repo / ".claude/rules").mkdir(parents=True)
    block = f"<!-- engrain:rule 0123abcd -->\n- {SQL}\n<!-- /engrain:rule -->\n"
    (repo / ".claude/rules/engrain-app.md").write_text(f'---\npaths: ["app/(shop)/**"]\n---\n\n{block}')
    exported = engrain("export", "--all").out
    assert "(shop)" in exported
    assert "1 already known" in engrain("import", "-", "--yes", stdin=exported).out


def test_type_and_scope_may_be_typed_in_capitals(engrain):
    line = json.dumps({"text": BRIEF, "scope": "Global ", "type": "ERROR", "always": True})
    [rule] = json.loads(engrain("import", "-", "--yes", "--json", stdin=line).out)["imported"]
    assert (rule["scope"], rule["type"]) == ("global", "error")
