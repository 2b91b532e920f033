import json
from pathlib import Path

import pytest

from support.cli import tree
from support.library import commit_all, git, page, pages, write
from support.samples import lay_out


def rule(engrain, text, target="claude"):
    engrain("remember", text, "--target", target, "--yes", "--override")


def rule_file(repo, texts):
    """Rules that arrived by git, so that nothing has checked them against each other."""
    blocks = (
        f"<!-- engrain:rule r{n:07} -->\n- {text}\n<!-- /engrain:rule -->\n" for n, text in enumerate(texts)
    )
    return write(repo, ".claude/rules/engrain.md", "# Rules\n\n" + "\n".join(blocks))


def texts(engrain):
    return [one["text"] for one in engrain.json("rules")]


def test_the_sample_yields_its_three_pairs_and_nothing_else(engrain, repo):
    lay_out("pwrl", repo)
    before = tree(repo)
    found = engrain.json("refresh")
    assert {(Path(one["changed"][0]["path"]).stem, Path(one["kept"]["path"]).stem) for one in found} == {
        ("sqlite-foreign-keys-off-2026-02-10", "sqlite-ignores-foreign-keys-2026-03-11"),
        ("job-claimed-twice-2026-02-18", "2026-03-06-duplicate-job-pickup"),
        ("freeze-clock-billing-tests-2026-02-20", "freeze-clock-in-billing"),
    }
    assert [one["action"] for one in found] == ["consolidate"] * 3
    assert "3 proposals not applied" in engrain("refresh").out
    assert "which proposals" in engrain("refresh", "--yes", code=1).err
    assert tree(repo) == before


def test_consolidating_loses_no_text_mends_links_and_can_be_undone(engrain, repo):
    lay_out("pwrl", repo)
    old, new = "sqlite-foreign-keys-off-2026-02-10.md", "sqlite-ignores-foreign-keys-2026-03-11.md"
    linking = page(repo, "carts", "Carts expire", f"Renew it. See [keys]({old}) and `gotcha/{old}`.")
    before, old_lines = tree(repo), pages(repo)[f"gotcha/{old}"].split("\n## ", 1)[1].splitlines()
    engrain("refresh", "sqlite", "--yes")
    after = pages(repo)
    assert all(line in after[f"gotcha/{new}"] for line in old_lines[1:] if not line.startswith("#"))
    assert f"consolidated_from: [gotcha/{old}]" in after[f"gotcha/{new}"]
    assert f"merged_into: gotcha/{new}" in after[f"archive/{old}"]
    assert f"[keys]({new}) and `gotcha/{new}`" in linking.read_text()
    assert old not in (repo / "docs/learnings/INDEX.md").read_text()
    assert len(engrain.json("refresh")) == 2
    engrain("undo", "--yes")
    assert tree(repo) == before


@pytest.mark.parametrize(
    ("scope", "count"),
    [
        ("gotcha", 1),
        ("billing", 1),
        ("2026-03-07..", 2),
        ("file:pattern/freeze-clock-in-billing.md", 1),
        ("rules", 0),
        ("overlap", 3),
    ],
)
def test_a_scope_narrows_the_proposals(engrain, repo, scope, count):
    lay_out("pwrl", repo)
    assert len(engrain.json("refresh", scope)) == count


def test_hand_written_lines_are_compared_with_each_other_only_on_request(engrain, repo):
    write(repo, "AGENTS.md", "- Use npm, not pnpm.\n- Use pnpm, not npm.\n")
    assert engrain.json("refresh") == []
    assert [one["reason"] for one in engrain.json("refresh", "--hand-written")] == ["contradiction"]


def test_rules_for_different_folders_do_not_contradict(engrain, repo):
    write(repo, "api/AGENTS.md", "- Use npm, not pnpm.\n")
    write(repo, "web/AGENTS.md", "- Use pnpm, not npm.\n")
    commit_all()
    assert engrain.json("refresh", "--hand-written") == []
    write(repo, "web/AGENTS.md", "- Use pnpm, not npm.\n- Use npm, not pnpm.\n")
    assert [one["reason"] for one in engrain.json("refresh", "--hand-written")] == ["contradiction"]


def test_rules_with_a_file_each_crowd_a_session_too(engrain, repo):
    git("remote", "add", "origin", "elsewhere")
    lines = "".join(json.dumps({"text": f"Keep widget{n} tidy."}) + "\n" for n in range(31))
    assert "31 of our rules" in engrain("import", "-", "--target", "claude", "--yes", stdin=lines).err
    assert [len(one["changed"]) for one in engrain.json("refresh", "oversized")] == [1]


def test_an_unknown_scope_is_explained(engrain):
    assert "A scope is" in engrain("refresh", "deadbeef", "--yes", code=1).err


def test_the_newer_of_two_opposed_learnings_supersedes(engrain, repo):
    old = page(repo, "a", "Indent build files", "Use tabs in build files.")
    new = page(repo, "b", "Build file indents", "Never use tabs in build files.", date="2026-02-01")
    (proposal,) = engrain.json("refresh", "all", "--yes")
    assert (proposal["action"], proposal["applied"]) == ("supersede", False)
    engrain("refresh", proposal["id"], "--yes")
    assert "superseded_by: gotcha/b.md" in old.read_text()
    assert "> **Superseded:** see [Build file indents](b.md)." in old.read_text()
    assert "> **Supersedes:** [Indent build files](a.md)." in new.read_text()
    assert engrain.json("refresh") == []


@pytest.mark.parametrize(
    ("other", "action"),
    [("Always use pnpm, never npm.", "consolidate"), ("Use npm instead of pnpm.", "supersede")],
)
def test_a_rule_goes_only_when_its_proposal_is_named(engrain, repo, other, action):
    rule_file(repo, ["Use pnpm instead of npm.", other])
    (proposal,) = engrain.json("refresh", "all", "--yes")
    assert (proposal["action"], len(texts(engrain))) == (action, 2)
    engrain("refresh", proposal["id"], "--yes")
    assert texts(engrain) == [proposal["kept"]["text"]]


@pytest.fixture
def tools(repo):
    write(repo, "Makefile", "test lint-all: deps\n\techo\n")
    write(repo, "web/package.json", json.dumps({"scripts": {"build": "vite"}}))
    write(repo, "scripts/seed.sh", "echo seed\n")
    write(repo, "scripts/old.sh", "echo something else\n")
    write(repo, ".gitignore", "dist/\n")
    commit_all()
    git("mv", "scripts/seed.sh", "scripts/fill.sh")
    git("rm", "-q", "scripts/old.sh")
    commit_all()


def test_what_no_longer_exists_is_told_from_what_does(engrain, repo, tools):
    stale = {
        "Run `make deploy` on Fridays.": "make deploy",
        "Run npm run typecheck after edits.": "npm run typecheck",
        "Read scripts/old.sh first.": "scripts/old.sh",
        "Run `frobnicate --all` weekly.": "frobnicate",
    }
    sound = [
        "Run `make test` and `npm run build`, and make sure that they pass.",
        "Fixtures come from `fill.sh` in `scripts/`, and bundles are in `dist/app.js`.",
        "Never edit `config/legacy.yml`.",
        "Prefer Node.js and/or `os.path`; see https://example.com/a/b.html and `src/**/*.ts`.",
        "Run `pytest` with care.",
    ]
    rule_file(repo, [*stale, *sound])
    found = engrain.json("refresh", "missing")
    assert {one["changed"][0]["text"]: one["missing"][0]["name"] for one in found} == stale


def test_a_rule_follows_a_renamed_file(engrain, tools):
    rule(engrain, "Load fixtures with `./scripts/seed.sh`.")
    (proposal,) = engrain.json("refresh")
    engrain("refresh", proposal["id"], "--yes")
    assert texts(engrain) == ["Load fixtures with `./scripts/fill.sh`."]


def test_a_page_is_archived_when_all_its_files_are_gone_and_else_marked(engrain, repo, tools):
    page(repo, "a", "Old importer", "Start `scripts/old.sh` twice.")
    marked = page(
        repo, "b", "Nightly loads", "Stock counts come from `scripts/old.sh` and `Makefile`, then `fill.sh`."
    )
    found = engrain.json("refresh")
    engrain("refresh", ",".join(one["id"] for one in found), "--yes")
    assert "archive_reason: " in pages(repo)["archive/a.md"]
    assert "The file `scripts/old.sh` no longer exists." in marked.read_text()
    assert engrain.json("refresh") == []


def test_hand_written_rules_are_reported_and_never_changed(engrain, repo, tools):
    path = write(repo, "CLAUDE.md", "- Run `make deploy` on Fridays.\n")
    (proposal,) = engrain.json("refresh")
    assert proposal["by_hand"]
    assert "yourself" in engrain("refresh", proposal["id"], "--yes", code=1).err
    assert path.read_text() == "- Run `make deploy` on Fridays.\n"


def test_an_oversized_file_offers_to_make_rules_personal(engrain, repo):
    wanted = [f"Call alpha{n} for beta{n}." for n in range(34)]
    path = rule_file(repo, wanted)
    before = path.read_text()
    (proposal,) = engrain.json("refresh", "oversized")
    engrain("refresh", proposal["id"], "--yes")
    assert path.read_text().count("<!-- engrain:rule") == path.read_text().count("<!-- /engrain:rule") == 30
    assert sorted(texts(engrain)) == sorted(wanted)
    assert sum(one["scope"] == "personal" for one in engrain.json("rules")) == 4
    engrain("undo", "--yes")
    assert path.read_text() == before
