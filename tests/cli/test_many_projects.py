"""Finding the person's projects, and one inbox for all of them."""

import os
import shutil

import pytest

from support.assist import answering_lessons, scripted_model
from support.cli import failures, tree
from support.hook import Session
from support.projects import git, repository, slip_in
from support.terminal import Terminal
from support.transcripts import Claude, Codex, Gemini

RULE = "Use `python3` instead of `python`, which fails with `command not found`."


@pytest.fixture
def three(engrain, home):
    """One slip in each, by three agents, seen from the home folder."""
    os.chdir(home)
    names = {"cart": Claude, "mail": Codex, "tax": Gemini}
    return [slip_in(repository(home / "code" / name), client=client) for name, client in names.items()]


def ready(engrain, *options):
    engrain("consolidate", "--force")
    return engrain.json("candidates", *options)


def scanned(engrain, *options):
    return {row["path"]: row["sessions"] for row in engrain.json("scan", *options)["projects"]}


def test_scan_from_home_covers_all_and_stores_nothing(engrain, three, tmp_path):
    found = engrain.json("scan")
    assert (found["sessions"], found["repeats"], len(found["projects"])) == (3, 2, 3)
    [lesson] = found["candidates"]
    assert (lesson["state"], lesson["rule"], len(lesson["evidence"])) == ("ready", RULE, 3)
    assert sorted(lesson["projects"]) == list(map(str, three))
    assert "3 projects: Use `python3`" in engrain("scan").out
    assert not (tmp_path / "state").exists()
    os.chdir(three[0])
    assert (len(scanned(engrain)), len(scanned(engrain, "--all"))) == (1, 3)


def test_a_home_that_is_a_repository_swallows_nothing(engrain, three, home):
    repository(home)
    (home / "notes").mkdir()
    for folder in (home, home / "notes", home / "gone"):
        slip_in(folder)
    assert scanned(engrain) == dict.fromkeys(map(str, [*three, home / "notes"]), 1)
    assert engrain.json("scan")["sessions_elsewhere"] == 2
    engrain("enable")
    engrain("remember", "Always sort the aliases.", "--yes")
    assert ["aliases" in Session(folder).start() for folder in (home, home / "notes")] == [True, False]


def test_a_folder_of_projects_is_none_and_subfolders_are_not_either(engrain, three, home):
    (three[0] / "src").mkdir()
    slip_in(three[0] / "src")
    slip_in(home / "code")
    os.chdir(home / "code")
    assert scanned(engrain) == {str(three[0]): 2, str(three[1]): 1, str(three[2]): 1}


@pytest.mark.parametrize("name", ["", "code"])
def test_a_folder_of_projects_that_is_disabled_again_covers_them_all(engrain, three, home, name):
    os.chdir(folder := home / name)
    slip_in(home / "code/gone")
    engrain("enable")
    engrain("remember", "Always sort the aliases.", "--yes")
    engrain("disable")
    assert scanned(engrain) == dict.fromkeys(map(str, three), 1)
    engrain("enable", "--all", "--yes")
    for command in ("review", "consolidate", "status"):
        assert [row["path"] for row in engrain.json(command)["projects"]] == list(map(str, three))
    assert len(engrain.json("candidates")) == len(engrain.json("rules", "--project", folder)) == 1
    engrain("enable")
    assert [(row["path"], row["rules"]) for row in engrain.json("status")["projects"]] == [(str(folder), 1)]


def test_a_disabled_plain_folder_with_no_projects_in_it_stays_one(engrain, three, home):
    (home / "notes").mkdir()
    os.chdir(home / "notes")
    engrain("enable")
    engrain("disable")
    assert "is not enabled" in engrain("review", code=1).err


def test_two_folders_of_one_name_stay_apart(engrain, home):
    os.chdir(home)
    for owner, fix in (("work", "python3"), ("play", "uv run python")):
        project = repository(home / owner / "api")
        for _ in range(3):
            slip_in(project, fix)
    said = engrain("scan").out
    assert "~/work/api: Use `python3`" in said
    assert "~/play/api: " in said


def test_enable_all_asks_and_leaves_out_what_was_disabled(engrain, three):
    assert "1 session" in engrain("enable", "--all", code=1).err
    assert engrain.json("status")["projects"] == []
    assert [row["transcripts"] for row in engrain.json("enable", "--all", "--yes")["projects"]] == [True] * 3
    assert len(ready(engrain)) == 1
    engrain("disable", "--project", three[1])
    assert "mail" in engrain("enable", "--all", "--yes").err
    for command in ("status", "report"):
        assert [row["path"] for row in engrain.json(command)["projects"]] == [str(three[0]), str(three[2])]
    assert [c["count"] for c in ready(engrain, "--all")] == [2]


def test_a_new_project_is_mentioned_once_and_never_enabled(engrain, three, home):
    engrain("enable", "--all", "--yes")
    slip_in(repository(home / "code/new"))
    assert "new (1 session)" in engrain("review").err
    assert "new" not in engrain("review").err
    assert len(engrain.json("status")["projects"]) == 3


def test_a_shared_lesson_becomes_one_rule_for_all_and_undo_brings_it_back(engrain, three, home):
    engrain("enable", "--all", "--yes")
    [lesson] = ready(engrain)
    for project in three:
        assert [(c["count"], c["rule"]) for c in ready(engrain, "--project", project)] == [(3, RULE)]
    assert engrain.json("approve", lesson["id"], "--yes")["scope"] == "global"
    assert all(RULE in Session(project).start() and tree(project) == {} for project in three)
    late = repository(home / "code/late")
    slip_in(slip_in(late))
    engrain("enable", "--all", "--yes")
    assert [c for c in ready(engrain, "--all") if c["state"] != "documented"] == []
    assert len(engrain.json("rules", "show", lesson["id"])["evidence"]) == 5
    engrain("undo", lesson["id"], "--yes")
    assert [c["count"] for c in ready(engrain)] == [5]


def test_a_dismissal_holds_in_all_and_in_the_next_until_undone(engrain, three, home):
    engrain("enable", "--all", "--yes")
    [lesson] = ready(engrain)
    other = next(project for project in three if str(project) != lesson["project"])
    engrain("dismiss", lesson["id"], "--yes", "--project", other)
    slip_in(slip_in(slip_in(repository(home / "code/late"))))
    engrain("enable", "--all", "--yes")
    assert ready(engrain, "--all") == []
    engrain("undo", lesson["id"], "--yes")
    assert [c["count"] for c in ready(engrain)] == [6]


def test_approved_for_one_project_it_writes_nothing_of_the_others(engrain, three):
    engrain("enable", "--all", "--yes")
    [lesson] = ready(engrain, "--project", three[0])
    (three[0] / ".specwright").mkdir()
    engrain("approve", lesson["id"], "--target", "specwright", "--yes")
    [written] = tree(three[0]).values()
    assert [project.name for project in three if f"{project.name}.py".encode() in written] == ["cart"]
    assert [c["count"] for c in ready(engrain, "--all")] == [2]


@pytest.mark.parametrize("opening", ["", "remember: "])
def test_one_order_in_three_projects_is_one_lesson(engrain, home, opening):
    os.chdir(home)
    for name in ("cart", "mail", "tax"):
        Claude(repository(home / name)).typed(f"{opening}never add co-author lines to commit messages")
    assert [(c["state"], c["count"]) for c in engrain.json("scan")["candidates"]] == [("ready", 3)]


@pytest.mark.parametrize(
    ("rules", "offered"),
    [
        (("Update the changelog with each change.", "Update the changelog with each change"), 1),
        (("Run `make lint` before opening a PR.", "Run `npm test` before opening a PR."), 2),
        (("When you commit a feature, update `NEWS.md`.", "Update `NEWS.md` when preparing a release."), 2),
        (("Open a PR for each change.", "Open a PR for each change. Then tag the release on `stable`."), 2),
    ],
)
def test_worded_lessons_are_one_only_if_either_could_stand_for_the_other(engrain, home, rules, offered):
    os.chdir(home)
    with scripted_model() as model:
        for name, rule in zip(("cart", "mail"), rules, strict=True):
            model.answer = answering_lessons({name: rule})
            project = repository(home / name)
            for number in range(3):
                Claude(project).typed(f"and what about that step for {name} part {number}?")
            engrain("enable", "--deep", "--project", project)
            engrain("consolidate", "--force", "--project", project)
    found = engrain.json("candidates")
    assert len(found) == offered
    assert offered == 1 or {candidate["rule"] for candidate in found} == set(rules)


def test_different_fixes_and_clones_of_one_repository_are_not_shared(engrain, home):
    os.chdir(home)
    for name, fix in (("cart", "python3"), ("mail", "uv run python"), ("tax", "poetry run python")):
        slip_in(repository(home / name), fix)
    for name in ("one", "two", "three"):
        slip_in(repository(home / name, "git@example.com:acme/shop.git"), "pdm run python")
    assert engrain.json("scan")["candidates"] == []


@pytest.mark.parametrize(
    ("command", "error", "fixes", "lessons"),
    [
        ("cat -A x", "cat: illegal option -- A", ("cat -vet x", "cat -et x", ""), 1),
        (
            "grep -r x --include=*.go",
            "zsh:1: no matches found: --include=*.go",
            ("rg x", "git grep x", ""),
            1,
        ),
        ("./run lint", "Unknown command: 'lint'", ("./run check", "./run style", "./run vet"), 0),
    ],
)
def test_a_refused_option_is_one_lesson_whatever_the_fix(engrain, home, command, error, fixes, lessons):
    os.chdir(home)
    for name, fix in zip(("cart", "mail", "tax"), fixes, strict=True):
        entry = {"command": command, "error": error, "resolution": fix, "session": name}
        engrain.queue([entry], repository(home / name))
        engrain("enable", "--project", home / name)
    assert len(ready(engrain)) == lessons


def test_review_from_home_takes_the_best_of_all_first(engrain, home):
    os.chdir(home)
    counts = {"cart": (3, "pip"), "mail": (9, "node"), "tax": (5, "ruby")}
    for name, (count, program) in counts.items():
        engrain.queue(failures(count, missing=program, fix=f"{program}3"), repository(home / name))
        engrain("enable", "--project", home / name)
    assert [c["count"] for c in engrain.json("review", "--limit", 2)["candidates"]] == [9, 5]
    terminal = Terminal("review", rows=24).see("mail · 1 of 3").press("a").see("tax · 2 of 3").press("d")
    terminal.see("cart · 3 of 3").press("b").press("u").see("tax · 2 of 3").press("q")
    assert terminal.finish() == 0
    assert (list(tree(home / "mail")), tree(home / "tax")) == ([".claude/rules/engrain.md"], {})
    assert [c["count"] for c in engrain.json("candidates")] == [5, 3]


def test_undo_from_home_goes_back_through_the_decisions_of_all(engrain, three):
    said = ["Always sort the aliases.", "Run make tidy before committing.", "Keep prices in cents."]
    engrain("remember", said[0], "--global", "--yes")
    engrain("remember", said[1], "--yes", "--project", three[2])
    last = engrain.json("remember", said[2], "--yes", "--project", three[0])
    engrain("rules", "retire", last["id"], "--yes")
    assert "no decision" in engrain("undo", "--yes", "--project", three[1], code=1).err
    assert " in cart." in engrain("undo", "--yes").out
    for left in (3, 2, 1):
        assert {rule["text"] for rule in engrain.json("rules")} == set(said[:left])
        engrain("undo", "--yes")
    assert "no decision" in engrain("undo", "--yes", code=1).err


def test_a_project_that_is_gone_does_not_stop_the_others(engrain, three):
    engrain("enable", "--all", "--yes")
    shutil.rmtree(three[0])
    assert [c["count"] for c in engrain.json("review", "--all")["candidates"]] == [2]
    assert f"{three[0]} is gone" in engrain("review").err


@pytest.mark.parametrize("options", [["--dry-run"], []])
def test_a_review_names_the_projects_when_all_are_gone(engrain, three, home, options):
    engrain("enable", "--all", "--yes")
    (home / "code").rename(home / "src")
    said = engrain("review", *options)
    assert all(f"{path} is gone" in said.err for path in three)
    assert "`engrain enable` in its new place" in said.err
    assert "no enabled project could be read" in said.out


@pytest.mark.parametrize("named", ["repository_url", "commit_hash"])
def test_removed_worktrees_count_where_their_record_names_the_repository(engrain, home, named):
    shop = repository(home / "shop", "https://example.com/acme/shop.git")
    other = repository(home / "other/shop", "https://example.com/else/shop.git")
    said = {"repository_url": "git@example.com:acme/shop", "commit_hash": git(shop, "rev-parse", "HEAD")}
    for number in range(3):
        slip_in(home / f".codex/worktrees/{number}/shop", client=Codex, git={named: said[named]})
    for project, count in ((other, 0), (shop, 1)):
        os.chdir(project)
        assert len(engrain.json("scan")["candidates"]) == count
        engrain("enable", "--transcripts")
        assert len(ready(engrain)) == count
    assert scanned(engrain, "--all") == {str(shop): 3}


def test_help_leads_with_the_daily_commands_and_leaves_none_out(engrain):
    said = engrain("--help").out
    assert said.index("Every day:\n  review") < said.index("consolidate") < said.index("Options:")
    assert "Other:" not in said


@pytest.mark.parametrize(
    "words",
    ["status --project a --project b", "rules --project=a show 1 --project b", "scan --all --project a"],
)
def test_two_answers_to_which_project_are_refused(engrain, words):
    assert "--project" in engrain(*words.split(), code=2).err


def test_the_target_menu_lists_what_the_project_uses(engrain):
    engrain.consolidated(failures())
    terminal = Terminal("review").press("t").see("Any other key")
    assert ("claude" in terminal.text, "specwright" in terminal.text) == (True, False)
    terminal.press("4", after="").see("specwright").press("q", after="Any other key").press("q").finish()
