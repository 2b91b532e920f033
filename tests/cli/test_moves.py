"""A project is its repository, wherever it lies."""

import os
import shutil
from contextlib import closing

import pytest

from engrain.core import identity
from engrain.db import projects
from engrain.db.engine import open_database
from support.cli import failures, tree
from support.hook import Session
from support.projects import git, repository, slip_in

TIDY = "Always run make tidy before committing."


@pytest.fixture
def settled(engrain, repo):
    """With a personal rule, a dismissal, and a rule in a file."""
    repository(repo, "https://example.com/acme/shop.git")
    engrain("enable", "--transcripts")
    engrain("remember", TIDY, "--yes")
    engrain("dismiss", engrain.consolidated(failures())[0]["id"], "--yes")
    engrain("remember", "Use pnpm, not npm.", "--target", "claude", "--yes")
    return repo


def has_rule(folder):
    return TIDY in Session(folder).start()


def test_rules_dismissals_undo_and_sessions_follow_a_move(engrain, settled, home):
    slip_in(settled, "python3")
    new = settled.rename(home / "störe")
    os.chdir(new)
    assert has_rule(new)
    assert str(settled) in engrain("status").err
    assert str(settled) in engrain("doctor", "--json", code=None).out
    assert str(settled) in engrain("enable").err
    engrain.queue(failures(start=3), new)
    engrain("consolidate", "--force")
    assert (engrain.json("candidates", "--all"), engrain.counts()["observations"]) == ([], 7)
    assert engrain.json("recall", "npm install")[0]["path"].startswith(f"{new}/.claude/rules/")
    engrain("undo", "--yes")
    assert (tree(new), settled.exists(), has_rule(new)) == ({}, False, True)
    os.chdir(home)
    assert [row["path"] for row in engrain.json("status")["projects"]] == [str(new)]


def test_a_review_from_home_finds_where_it_went(engrain, settled, home):
    new = slip_in(settled.rename(home / "store"))
    os.chdir(home)
    assert [row["path"] for row in engrain.json("review")["projects"]] == [str(new)]


def test_a_plain_folder_is_followed_too(engrain, home):
    (home / "notes/2026").mkdir(parents=True)
    engrain("enable", "--project", home / "notes")
    engrain("remember", TIDY, "--yes", "--project", home / "notes")
    os.chdir((home / "notes").rename(home / "diary") / "2026")
    assert [rule["text"] for rule in engrain.json("rules")] == [TIDY]


@pytest.mark.parametrize("how", ["clone", "copy", "clone after a rename"])
def test_a_second_checkout_takes_nothing_from_the_first(engrain, settled, tmp_path, how):
    first = settled.rename(tmp_path / "store") if "rename" in how else settled
    second = tmp_path / "second"
    if how == "copy":
        shutil.copytree(first, second)
    else:
        git(tmp_path, "clone", first, second)
        git(second, "remote", "set-url", "origin", "https://example.com/acme/shop.git")
    engrain("enable", "--project", second)
    engrain("enable", "--project", first)
    assert (has_rule(first), has_rule(second)) == (True, False)


@pytest.mark.parametrize("plain", [False, True])
def test_a_copy_takes_nothing_from_an_original_that_lost_its_mark(engrain, settled, home, plain):
    first = home / "notes" if plain else settled
    if plain:
        (first / "2026").mkdir(parents=True)
        engrain("enable", "--transcripts", "--project", first)
        engrain("remember", TIDY, "--yes", "--project", first)
    os.chdir(copy := shutil.copytree(first, home / "copy"))
    shutil.rmtree(first / ".engrain")
    assert "followed" not in engrain("rules").err
    assert f"--from {first}" in engrain("enable").err
    assert (has_rule(first), has_rule(copy), engrain.json("enable")["transcripts"]) == (True, False, False)
    engrain("enable", "--from", first)
    engrain("enable", "--project", first)
    assert (has_rule(first), has_rule(copy)) == (False, True)


def test_a_backup_takes_nothing_from_an_original_that_was_renamed(engrain, settled):
    backup = shutil.copytree(settled, settled.with_name("backup"))
    store = settled.rename(settled.with_name("store"))
    for folder in (backup, store):
        engrain("enable", "--project", folder)
    assert (has_rule(store), has_rule(backup)) == (True, False)


@pytest.mark.parametrize("named", ["backup", "former folder"])
@pytest.mark.parametrize("enabled_first", [False, True])
def test_rules_that_went_to_a_backup_come_back_when_told(engrain, settled, home, named, enabled_first):
    backup = shutil.copytree(settled, home / "backups/shop")
    (home / "work").mkdir()
    os.chdir(store := settled.rename(home / "work/store"))
    engrain("enable", "--project", backup)
    if enabled_first:
        engrain("enable")
    for _ in range(2):
        assert engrain.json("enable", "--from", backup if named == "backup" else settled)["transcripts"]
        named = "former folder"
    engrain("rules", "--project", backup)
    assert (has_rule(store), has_rule(backup)) == (True, False)
    engrain("undo", "--yes")
    assert tree(store) == {}


def test_another_repository_cannot_take_the_rules_of_one_in_use(engrain, settled, home):
    os.chdir(repository(home / "other"))
    assert "still holds another project" in engrain("enable", "--from", settled, code=1).err
    assert has_rule(settled)


def test_a_fresh_clone_takes_over_from_a_deleted_one_and_a_namesake_does_not(engrain, settled, home):
    git(home, "clone", settled, home / "again")
    git(home / "again", "remote", "set-url", "origin", "git@example.com:acme/shop")
    os.chdir(home)
    shutil.rmtree(settled)
    for folder, follows in ((repository(home / "shop"), False), (home / "again", True)):
        engrain("enable", "--project", folder)
        assert has_rule(folder) is follows


def test_another_repository_in_the_old_place_gets_neither_rules_nor_consent(engrain, settled, home):
    new = settled.rename(home / "store")
    os.chdir(repository(settled))
    assert (engrain.json("rules"), engrain.counts()["enabled"]) == ([], False)
    engrain("enable", "--project", new)
    assert (has_rule(new), has_rule(settled)) == (True, False)


def test_a_project_that_nothing_identifies_is_named_and_follows_when_told(engrain, settled, home):
    with closing(open_database()) as db, db.write() as connection:
        nothing = dict.fromkeys(("mark", "git_folder", "remote", "first_commit"), "")
        projects.change(connection, projects.at(connection, settled), **nothing)
    os.chdir(new := settled.rename(home / "store"))
    assert f"--from {settled}" in engrain("enable").out
    assert "No project was at" in engrain("enable", "--from", home / "wrong", code=1).err
    engrain("enable", "--from", settled)
    assert has_rule(new)


@pytest.mark.parametrize("bare", ["mill/.bare", "mill/.git", "mill.git"])
def test_the_worktrees_of_a_bare_repository_are_one_project(engrain, home, bare):
    git(home, "clone", "--bare", repository(home / "origin"), home / bare)
    git(home / bare, "worktree", "add", home / "mill/main", "main")
    for name in ("cart", "tax"):
        git(home / bare, "worktree", "add", "-b", name, home / "mill" / name)
    for name in ("cart", "tax", "main"):
        slip_in(home / "mill" / name)
    os.chdir(home / "mill/cart")
    engrain("enable", "--transcripts")
    [lesson] = engrain.json("review")["candidates"]
    assert engrain.json("approve", lesson["id"], "--yes")["path"].startswith(f"{home}/mill/main/")
    engrain("remember", TIDY, "--yes")
    assert has_rule(home / "mill/tax")
    git(home / bare, "worktree", "remove", "--force", home / "mill/main")
    assert has_rule(home / "mill/tax")
    assert [rule["text"] for rule in engrain.json("rules")] == [TIDY]


def bare_with_worktrees(home, bare, main, feat):
    git(home, "clone", "--bare", repository(home / "origin"), bare)
    git(bare, "worktree", "add", main, "main")
    git(bare, "worktree", "add", "-b", "feat", feat)


def test_the_bare_folder_is_part_of_the_project(engrain, home):
    bare, main, _ = folders = [home / name for name in ("app.git", "app-main", "app-feat")]
    bare_with_worktrees(home, *folders)
    for folder in folders:
        slip_in(folder)
    os.chdir(home)
    assert [(row["path"], row["sessions"]) for row in engrain.json("scan")["projects"]] == [(str(main), 3)]
    os.chdir(bare)
    assert engrain.json("enable", "--transcripts")["path"] == str(main)
    engrain("remember", TIDY, "--yes")
    assert all(map(has_rule, [*folders, bare / "hooks"]))
    assert [c["count"] for c in engrain.json("review")["candidates"]] == [3]


@pytest.mark.parametrize("meanwhile", ["", "feat", "feat main", "main feat"])
def test_worktrees_are_one_project_again_once_repaired(engrain, home, meanwhile):
    app = home / "app"
    bare_with_worktrees(home, app / ".bare", app / "main", app / "feat")
    (app / ".git").write_text("gitdir: ./.bare\n")
    engrain("enable", "--transcripts", "--project", app / "main")
    engrain("remember", TIDY, "--yes", "--project", app / "main")
    app = app.rename(home / "app2")
    os.chdir(app / "feat")
    for name in meanwhile.split():
        assert "git worktree repair" in engrain("enable", "--project", app / name).err
    if meanwhile:
        engrain("remember", "Always keep prices in cents.", "--yes")
    git(app, "worktree", "repair", "main", "feat")
    assert len(engrain.json("rules")) == 1 + bool(meanwhile)
    assert all(has_rule(app / name) for name in ("main", "feat", ".bare", ""))
    assert ("cents" in Session(app / "main").start()) is bool(meanwhile)
    assert engrain.json("enable")["transcripts"]
    os.chdir(home)
    assert [row["path"] for row in engrain.json("status")["projects"]] == [str(app / "main")]


def test_personal_rules_and_their_gates_hold_in_submodules_at_any_depth(engrain, settled, home):
    library = repository(home / "library")
    git(library, "submodule", "add", repository(home / "inner"), "inner")
    git(library, "commit", "-m", "inner")
    git(settled, "submodule", "add", library, "vendor/library")
    git(settled, "submodule", "update", "--init", "--recursive")
    rule = engrain.json("remember", "Deploy with shipit, not kubectl.", "--recall-only", "--yes")
    engrain("rules", "gate", rule["id"], "--on", "kubectl apply", "--yes")
    engrain("enable", "--project", settled / "vendor/library")
    for folder in (settled / "vendor/library", settled / "vendor/library/inner"):
        assert has_rule(folder)
        assert "shipit" in Session(folder).prompt("deploy it with kubectl")
        assert "shipit" in Session(folder).about_to_run("kubectl apply -f x")
        assert "shipit" in engrain("recall", "deploy it with kubectl", "--project", folder).out
        assert "pnpm" not in Session(folder).prompt("npm install")
    assert not has_rule(repository(settled / "vendor/unrelated"))


@pytest.mark.parametrize(
    "url",
    [
        "git@example.com:Acme/shop.git",
        "https://me:token@example.com/acme/shop/",
        "ssh://git@example.com:2222/acme/shop.git",
        "example.com/acme/shop",
    ],
)
def test_every_spelling_of_a_remote_is_one_address_with_no_secret(url):
    assert identity.address(url) == "example.com/acme/shop"
