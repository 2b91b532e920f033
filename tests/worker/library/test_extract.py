import json
import re
import tarfile

import pytest
from ruamel.yaml import YAML

from engrain.worker.decisions import journal
from support.cli import failures, tree
from support.library import CODE, SENSITIVE_CODE, WEAK_CODE, commit_all, git, page, pages, write
from support.samples import lay_out

SQLITE = (
    "# WARN: SQLite ignores foreign keys by default. Enable the pragma in test fixtures too.\nconnect()\n"
)
GENERATED = {"INDEX.md", "BY_TYPE.md", "BY_DOMAIN.md", "BY_SEVERITY.md", "RECENT.md", ".index.json"}


@pytest.fixture
def source(repo):
    return write(repo, "pay.py", CODE)


def test_a_comment_becomes_a_page_with_only_its_own_words(engrain, repo, source):
    out = engrain("extract", "code", source, "--yes").out
    ((path, text),) = pages(repo).items()
    _, front, body = text.split("---\n")
    fields = YAML(typ="safe").load(front)
    assert (fields["category"], fields["source"], fields["severity"]) == ("gotcha", "pay.py:2", "medium")
    assert 3 <= len(fields["tags"]) <= 5
    assert re.findall("## (.*)", body) == ["The Situation", "What to Do"]
    said = set(re.findall(r"\w+", re.sub("## .*|```.*", "", body)))
    assert said <= set(re.findall(r"\w+", CODE))
    assert f"Saved docs/learnings/{path}\n  The gateway rounds each line" in out
    assert all(path in (repo / "docs/learnings" / name).read_text() for name in GENERATED)


@pytest.mark.parametrize("mode", ["detailed", "smart", "yolo"])
def test_no_mode_saves_unasked(engrain, repo, source, mode):
    result = engrain("extract", "code", source, "--mode", mode, code=1)
    assert "Use the stored invoice total" in result.out
    assert "--yes" in result.err
    assert not (repo / "docs").exists()


@pytest.mark.parametrize("mode", ["detailed", "smart", "yolo"])
def test_what_is_rated_low_is_never_saved_unattended(engrain, repo, mode):
    out = engrain("extract", "code", "--mode", mode, "--yes", stdin=CODE + WEAK_CODE).out
    assert ["gateway" in name for name in pages(repo)] == [True]
    assert "Passed over: 1 without both a problem and a remedy." in out


def test_a_dry_run_says_what_it_would_save(engrain, repo, source):
    result = engrain.json("extract", "code", source, "--dry-run", "--yes")
    assert (result["saved"], [one["action"] for one in result["learnings"]]) == (False, ["add"])
    assert not (repo / "docs").exists()


def test_given_nothing_a_script_is_told_what_to_give(engrain):
    assert "code|commit|task|docs|error|review" in engrain("extract", code=1).err
    assert "standard input is empty" in engrain("extract", "code", code=1).err


def test_the_same_text_adds_nothing_again_even_after_it_moved(engrain, repo, source):
    engrain("extract", "code", source, "--yes")
    before = tree(repo / "docs")
    assert "already in the library" in engrain("extract", "code", "--yes", stdin="\n\n" + CODE).out
    assert tree(repo / "docs") == before


def test_a_duplicate_updates_the_page_with_its_lineage_once(engrain, repo):
    lay_out("pwrl", repo)
    before = pages(repo)
    write(repo, "db.py", SQLITE)
    (learning,) = engrain.json("extract", "code", "db.py", "--yes")["learnings"]
    after = pages(repo)
    (changed,) = (name for name in after if after[name] != before.get(name))
    assert (learning["action"], changed[:13]) == ("update", "gotcha/sqlite")
    for added in ("Enable the pragma in test fixtures too.", '"db.py:1"', f"merged_from: [{learning['id']}]"):
        assert added in after[changed]
    assert learning["refresh"]
    assert engrain.json("extract", "code", "db.py", "--yes")["learnings"] == []


def test_opposite_advice_is_added_linked_both_ways_and_flagged(engrain, repo):
    old = page(repo, "tabs", "Build files need one indent style", "Use tabs in build files.")
    before = old.read_text()
    comment = "# WARN: Build files need one indent style. Never use tabs in build files."
    out = engrain("extract", "code", "--yes", stdin=comment).out
    (new,) = (name for name in pages(repo) if "tabs" not in name)
    assert "contradicts an older page" in out
    assert old.read_text() == f"{before}\n## Related\n\n- [Build files need one indent style]({new[7:]})\n"
    assert "](tabs.md)" in pages(repo)[new]


def test_sensitive_text_needs_its_own_flag(engrain, repo):
    assert "--confirm-sensitive" in engrain("extract", "code", "--yes", stdin=SENSITIVE_CODE, code=1).err
    assert "Left out as sensitive" in engrain("extract", "code", "--yes", stdin=SENSITIVE_CODE + CODE).out
    assert "no-verify" not in str(pages(repo))
    engrain("extract", "code", "--yes", "--confirm-sensitive", stdin=SENSITIVE_CODE)
    assert "no-verify" in str(pages(repo))


def test_markup_in_a_comment_stays_text(engrain, repo):
    comment = (
        "# WARN: Cells with a | or <img src=x> or ![a](b) break: the [export](y)\n# ## Heading\nf('```')\n"
    )
    engrain("extract", "code", "--yes", "--confirm-sensitive", stdin=comment)
    (text,) = pages(repo).values()
    body = text.split("\n---\n")[1]
    assert not re.search(r"(?<!\\)<img|!\[|\n## Heading", body)
    assert "````\nf('```')\n````" in body
    row = (repo / "docs/learnings/INDEX.md").read_text().splitlines()[-1]
    assert len(re.findall(r"(?<!\\)\|", row)) == 6
    assert not re.search(r"(?<!\\)<img|!\[", row)


def test_an_error_stops_a_script_before_anything_is_saved(engrain, repo):
    write(repo, "reviews/a.txt", "Never retry a declined card payment.")
    write(repo, "reviews/b.json", '{"body": ')
    assert "b.json, line 1" in engrain("extract", "review", "reviews", "--yes", code=1).err
    assert not (repo / "docs").exists()


def test_undo_restores_every_byte(engrain, repo, source):
    lay_out("pwrl", repo)
    before = tree(repo)
    result = engrain("extract", "code", source, "--yes")
    assert "broken-front-matter.md" in result.err
    engrain("undo", "--yes")
    assert tree(repo) == before


@pytest.mark.parametrize("fault", ["refused", "garbled"])
def test_a_failed_save_leaves_the_library_as_it_was(engrain, repo, source, monkeypatch, fault):
    lay_out("pwrl", repo)
    before, real = tree(repo), journal.write

    def faulty(edit):
        if edit.path.name == "RECENT.md" and edit.after and fault == "refused":
            raise OSError(28, "No space left on device")
        real(edit)
        if edit.path.name.startswith("the-gateway") and edit.after and fault == "garbled":
            edit.path.write_bytes(edit.after[:10])

    monkeypatch.setattr(journal, "write", faulty)
    engrain("extract", "code", source, "--yes", code=1)
    assert tree(repo) == before


def test_seven_of_our_backups_are_kept_and_all_of_theirs(engrain, repo, monkeypatch):
    page(repo, "a", "Carts expire", "Renew the cart.")
    theirs = write(repo, "docs/learnings/.backups/2020-01-01-00-00-00.tar.gz", "theirs")
    monkeypatch.setenv("ENGRAIN_NOW", "2026-03-15T12:00:00Z")
    for number in range(10):
        note = f"# WARN: alpha{number} beta{number} gamma{number}"
        backup = json.loads(engrain("extract", "code", "--yes", "--json", stdin=note).out)["backup"]
    assert theirs.exists()
    assert len(list(theirs.parent.glob("*.tar.gz"))) == 8
    with tarfile.open(backup) as tar:
        assert len([name for name in tar.getnames() if "alpha" in name]) == 9
        assert not any(".backups" in name for name in tar.getnames())
    assert ".backups" not in git("status", "--porcelain", "--untracked-files=all")


def test_commit_takes_only_our_files(engrain, repo, source):
    lay_out("pwrl", repo)
    commit_all()
    git("add", write(repo, "staged.txt", "mine"))
    write(repo, "docs/learnings/gotcha/notes.txt", "mine")
    engrain("extract", "code", source, "--yes", "--commit")
    committed = {name.rpartition("/")[2] for name in git("show", "--name-only", "--format=").split()}
    assert [name[:11] for name in committed - GENERATED] == ["the-gateway"]
    assert git("status", "--porcelain").splitlines() == [
        "A  staged.txt",
        "?? docs/learnings/gotcha/notes.txt",
    ]
    assert engrain.json("extract", "commit", "HEAD", "--yes")["learnings"] == []


def test_a_library_behind_a_link_out_of_the_project_is_not_written(engrain, repo, home, source):
    (repo / "docs").symlink_to(home)
    assert "outside" in engrain("extract", "code", source, "--yes", code=1).err
    assert not (home / "learnings").exists()


@pytest.mark.parametrize(
    ("index", "entry"),
    [
        (
            "# Ours\n\n| Date | Title | Path |\n|--|--|--|\n| 2026-01-10 | Mine | `gotcha/a.md` |\nEnd\n",
            r"\|--\|\n\| \d{4}-\d\d-\d\d \| The gateway[^|]+\| `gotcha/the-gateway\S+` \|\n\| 2026-01-10",
        ),
        (
            "# Ours\n\n## Gotchas\n\n- [My words](gotcha/a.md) — Mine\n\n## Session Summaries\n\nAfter.\n",
            r"Mine\n- \[The gateway[^]]+\]\(gotcha/the-gateway\S+\) — The gateway.*\n\n## Session",
        ),
        (
            "# Ours\n\n## Session: Carts (2026-01-10)\n\n1. **My words**\n   - [a](gotcha/a.md)\n",
            r"(?s)# Ours\n\n## Session: The gateway.*Full doc: \[gotcha/the-gateway.*\n\n## Session: Carts",
        ),
    ],
)
def test_the_index_keeps_its_style_and_every_line(engrain, repo, source, index, entry):
    page(repo, "a", "Carts expire", "Renew the cart.")
    path = write(repo, "docs/learnings/INDEX.md", index)
    engrain("extract", "code", source, "--yes")
    assert re.search(entry, path.read_text())
    assert set(index.splitlines()) <= set(path.read_text().splitlines())


def test_a_stale_index_is_repaired_and_no_other_page_changes(engrain, repo, source):
    lay_out("pwrl", repo)
    before = pages(repo)
    engrain("extract", "code", source, "--yes")
    index = (repo / "docs/learnings/INDEX.md").read_text()
    days = re.findall(r"\| (\d{4}-\d\d-\d\d)", index)
    assert (len(days), days) == (13, sorted(days, reverse=True))
    assert "Stale Lock File" not in index
    assert before.items() <= pages(repo).items()


def test_a_rule_is_filed_reworded_and_retired_as_a_page(engrain, repo):
    (candidate,) = engrain.consolidated(failures())
    engrain("approve", candidate["id"], "--target", "learnings", "--yes")
    (rule,) = engrain.json("rules")
    ((path, text),) = pages(repo).items()
    assert (rule["text"], rule["path"]) == (candidate["rule"], str(repo / "docs/learnings" / path))
    assert "command not found" in text

    engrain("rules", "edit", rule["id"], "--text", "Start scripts with <python3>.", "--yes")
    assert [one["text"] for one in engrain.json("rules")] == ["Start scripts with <python3>."]

    engrain("rules", "retire", rule["id"], "--yes")
    assert engrain.json("rules") == []
    assert [name.split("/")[0] for name in pages(repo)] == ["archive"]
    assert path not in (repo / "docs/learnings/INDEX.md").read_text()


@pytest.mark.parametrize("text", ["1. Tag first, then build.", "# Keep `a|b` and <c> **apart**."])
def test_a_rule_reads_back_from_its_page_unchanged(engrain, text):
    engrain("remember", text, "--target", "learnings", "--yes")
    assert [rule["text"] for rule in engrain.json("rules")] == [text]


def test_an_existing_library_is_searched_and_checked(engrain, repo):
    lay_out("pwrl", repo)
    engrain("enable")
    assert "migrations-on-a-copy" in str(engrain.json("search", "restored backup", "--in", "rules"))
    assert "migrations-on-a-copy" in str(engrain.json("recall", "write a migration for the orders table"))
    (checked,) = engrain.json("check", "Add an index on each referencing column.")
    assert "postgres-foreign-key-index" in checked["duplicates"][0]["path"]
