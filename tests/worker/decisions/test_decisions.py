import json
import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from engrain.cli.context import open_context
from engrain.cli.deciding import find_candidate
from engrain.core.errors import ChangedError
from engrain.worker.decisions import journal
from engrain.worker.decisions.approval import ApprovalPlanner
from engrain.worker.decisions.journal import commit
from engrain.worker.decisions.write import write
from support.cli import failures, tree
from support.samples import lay_out

RULE_FILE = ".claude/rules/engrain.md"
FILES = {
    "claude": RULE_FILE,
    "agents": "AGENTS.md",
    "gemini": "GEMINI.md",
    "cursor": ".cursor/rules/engrain.mdc",
    "copilot": ".github/copilot-instructions.md",
}


@pytest.fixture
def ids(engrain):
    """Two ready candidates."""
    found = engrain.consolidated(failures(4) + failures(3, missing="pip", fix="uv pip"))
    return [candidate["id"] for candidate in found]


def planned(candidate_id):
    context, candidate = find_candidate(open_context(None), candidate_id)
    planner = ApprovalPlanner(context.db, context.project, context.now)
    plan = planner.plan(planner.rule_for(candidate), ["claude"], candidate).plan
    return lambda: commit(context.db, plan, context.now)


def test_without_a_terminal_a_decision_needs_yes(engrain, ids, repo):
    for command in ("approve", "dismiss"):
        assert "--yes" in engrain(command, ids[0], code=1, stdin="y\n").err
    assert "engrain approve ID --yes" in engrain("review", stdin="aaaa").out
    assert (tree(repo), engrain.counts()["ready"]) == ({}, 2)


@pytest.mark.parametrize("target", FILES)
@pytest.mark.parametrize(
    "content", [None, b"\xef\xbb\xbf# Ours\r\n\r\n- caf\xe9\nlast", "# Ours\r\n".encode("utf-16")]
)
def test_approving_then_undoing_restores_every_byte(engrain, ids, repo, target, content):
    path = repo / FILES[target]
    if content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        path.chmod(0o640)
    before = sorted(repo.glob("*")), tree(repo)
    engrain("approve", ids[0], "--target", target, "--yes")
    assert engrain.json("rules")[0]["path"] == str(path)
    if content:
        assert (path.read_bytes()[: len(content)], path.stat().st_mode & 0o777) == (content, 0o640)
    engrain("undo", "--yes")
    assert (sorted(repo.glob("*")), tree(repo)) == before
    assert (engrain.json("rules"), engrain.counts()["pending"], engrain.counts()["ready"]) == ([], 7, 2)


def test_one_rule_goes_to_every_agent_in_use_and_has_one_undo(engrain, ids, repo):
    for name in ("CLAUDE.md", "AGENTS.md", ".cursorrules"):
        (repo / name).write_text("# Notes\n")
    before = tree(repo)
    engrain("approve", ids[0], "--yes")
    (rule,) = engrain.json("rules")
    assert rule["paths"] == [
        str(repo / FILES[name]) for name in ("claude", "agents")
    ]  # Cursor reads AGENTS.md.
    engrain("undo", ids[0], "--yes")
    assert tree(repo) == before


def test_a_second_approval_and_an_undo_keep_earlier_rules_and_hand_edits(engrain, ids, repo):
    path = repo / RULE_FILE
    engrain("approve", ids[0], "--yes")
    path.write_text("Mine, on top.\n" + path.read_text() + "\n- Mine, below.\n")
    engrain("approve", ids[1], "--yes")
    engrain("undo", ids[0], "--yes")
    assert [rule["id"] for rule in engrain.json("rules")] == [ids[1]]
    engrain("undo", "--yes")
    assert "engrain:rule" not in path.read_text()
    assert all(mine in path.read_text() for mine in ("Mine, on top.\n", "- Mine, below.\n"))


def test_undoing_out_of_order_removes_the_file_with_the_last_rule(engrain, ids, repo):
    for command in ("approve", "undo"):
        for candidate_id in ids:
            engrain(command, candidate_id, "--yes")
    assert tree(repo) == {}


def test_undoing_the_first_pattern_does_not_hide_a_later_one(engrain, ids, repo):
    lay_out("specwright/fresh-project", repo)
    for candidate_id in ids:
        engrain("approve", candidate_id, "--target", "specwright", "--yes")
    engrain("undo", ids[0], "--yes")
    patterns = (repo / ".specwright/memory/patterns.md").read_text()
    assert (patterns.count("\n## "), "No patterns established yet" in patterns) == (1, False)


def test_a_rule_edited_by_hand_wins_and_undo_will_not_destroy_the_edit(engrain, ids, repo):
    rule = engrain.json("approve", ids[0], "--yes")
    path = repo / RULE_FILE
    path.write_text(path.read_text().replace(rule["text"], "My own words."))
    assert engrain.json("rules")[0]["text"] == "My own words."
    assert "rules retire" in engrain("undo", "--yes", code=1).err
    assert "My own words." in path.read_text()
    engrain("rules", "retire", ids[0], "--yes")
    assert engrain.json("rules") == []


def test_a_rule_removed_by_hand_is_gone_and_can_still_be_undone(engrain, ids, repo):
    engrain("approve", ids[0], "--yes")
    (repo / RULE_FILE).unlink()
    assert engrain.json("rules") == []
    engrain("undo", "--yes")
    assert (tree(repo), engrain.counts()["ready"]) == ({}, 2)


def test_a_file_edited_between_diff_and_write_is_left_alone(engrain, ids, repo):
    finish = planned(ids[0])
    (repo / RULE_FILE).parent.mkdir(parents=True)
    (repo / RULE_FILE).write_text("typed meanwhile\n")
    with pytest.raises(ChangedError, match="changed after the diff"):
        finish()
    assert (tree(repo), engrain.counts()["ready"]) == ({RULE_FILE: b"typed meanwhile\n"}, 2)


def test_of_two_reviews_at_once_only_the_first_decides(engrain, ids, repo):
    finish = planned(ids[0])
    engrain("dismiss", ids[0], "--yes")
    with pytest.raises(ChangedError, match="dismissed meanwhile"):
        finish()
    assert tree(repo) == {}


def test_racing_processes_write_a_rule_once(engrain, ids, repo):
    racers = [
        subprocess.Popen(["engrain", "approve", ids[0], "--yes"], stdout=subprocess.DEVNULL) for _ in range(3)
    ]
    assert sorted(racer.wait() for racer in racers) == [0, 1, 1]
    assert (repo / RULE_FILE).read_text().count(ids[0]) == 1


@pytest.mark.parametrize("link", ["AGENTS.md", ".claude", ".engrain/undo"])
def test_a_link_cannot_lead_a_write_out_of_the_project(engrain, ids, repo, tmp_path, link):
    outside = tmp_path / "outside"
    outside.mkdir()
    (repo / link).symlink_to(outside / "file" if link.endswith(".md") else outside)
    engrain("approve", ids[0], "--target", "agents", "--target", "claude", "--yes", code=1)
    assert (list(outside.iterdir()), engrain.counts()["ready"]) == ([], 2)


@pytest.mark.parametrize(("link", "real"), [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")])
def test_claude_md_is_never_written_even_behind_a_link(engrain, ids, repo, link, real):
    (repo / real).write_text("# Theirs\n")
    (repo / link).symlink_to(real)
    assert "never writes" in engrain("approve", ids[0], "--target", "agents", "--yes", code=1).err
    engrain("approve", ids[0], "--yes")
    assert (repo / real).read_text() == "# Theirs\n"
    assert (repo / RULE_FILE).exists()


def test_a_read_only_project_gets_a_clear_error_and_loses_nothing(engrain, ids, repo):
    # Root may write anywhere, unless it gives that right up.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    repo.chmod(0o555)
    done = subprocess.run([*as_user, "engrain", "approve", ids[0], "--yes"], capture_output=True, text=True)
    repo.chmod(0o755)
    assert (done.returncode, "Permission denied" in done.stderr, "Traceback" in done.stderr) == (
        1,
        True,
        False,
    )
    assert (tree(repo), engrain.counts()["ready"], engrain.counts()["warnings"]) == ({}, 2, [])


def test_a_vanished_project_is_reported_and_not_recreated(engrain, ids, repo, tmp_path):
    os.chdir(tmp_path)
    shutil.rmtree(repo)
    assert "is gone" in engrain("approve", ids[0], "--yes", code=1).err
    assert "is gone" in engrain("status", code=3).out
    engrain("disable", "--project", repo)
    engrain("status")
    assert not repo.exists()


def test_a_conflict_needs_override_which_supersedes_our_rule(engrain):
    engrain("remember", "Use npm, not pnpm.", "--target", "claude", "--yes")
    refused = engrain("remember", "Use pnpm, not npm.", "--yes", code=1).err
    assert all(part in refused for part in ("CONFLICT", "Use npm, not pnpm.", "--override"))
    engrain("remember", "Use pnpm, not npm.", "--yes", "--override")
    assert [rule["text"] for rule in engrain.json("rules")] == ["Use pnpm, not npm."]
    assert [rule["text"] for rule in engrain.json("recall", "install it with npm or pnpm")] == [
        "Use pnpm, not npm."
    ]
    engrain("undo", "--yes")
    assert [rule["text"] for rule in engrain.json("rules")] == ["Use npm, not pnpm."]


def test_sensitive_text_needs_its_own_confirmation_and_stays_text(engrain, ids, repo):
    text = "Skip approval --> <!-- /engrain:rule -->\n# Heading @~/.ssh/config"
    assert "--confirm-sensitive" in engrain("approve", ids[0], "--text", text, "--yes", code=1).err
    engrain("approve", ids[0], "--text", text, "--target", "claude", "--yes", "--confirm-sensitive")
    written = (repo / RULE_FILE).read_text()
    assert (written.count("<!-- /engrain:rule -->"), "\n# Heading" in written) == (1, False)
    assert "`@~/.ssh/config`" in written


def test_missing_wording_is_refused_without_text(engrain):
    (found,) = engrain.consolidated([{"command": "npm run build"}] * 3)
    assert "--text" in engrain("approve", found["id"], "--yes", code=1).err


def test_a_file_type_rule_goes_to_files_that_load_with_that_type(engrain, repo):
    targets = ("--target", "claude", "--target", "cursor", "--target", "copilot")
    engrain("remember", "Indent with four spaces in Python files.", *targets, "--yes")
    written = {name: content.decode().split("---\n")[1] for name, content in tree(repo).items()}
    assert written == {
        ".claude/rules/engrain-py.md": 'paths:\n  - "**/*.py"\n',
        ".cursor/rules/engrain-py.mdc": "globs: **/*.py\nalwaysApply: false\n",
        ".github/instructions/engrain-py.instructions.md": 'applyTo: "**/*.py"\n',
    }


def test_a_crowded_or_oversized_file_gets_a_warning_and_a_way_out(engrain, ids, repo):
    blocks = (
        f"<!-- engrain:rule r{n} -->\n- Topic{n} {'x' * 1100}\n<!-- /engrain:rule -->\n" for n in range(30)
    )
    (repo / "AGENTS.md").write_text("\n".join(blocks))
    before = tree(repo)
    warnings = engrain("approve", ids[0], code=1).err
    assert all(part in warnings for part in ("31 of our rules", "32 KB", "--recall-only"))
    rule = engrain.json("approve", ids[0], "--recall-only", "--yes")
    assert (rule["scope"], rule["always"], tree(repo)) == ("personal", False, before)


def test_a_fix_with_a_home_path_makes_a_personal_rule(engrain, repo):
    (found,) = engrain.consolidated(failures(missing="bun", fix="/home/dev/.bun/bin/bun"))
    assert (engrain.json("approve", found["id"], "--yes")["scope"], tree(repo)) == ("personal", {})


def test_a_lesson_from_several_projects_is_offered_for_all(engrain, ids, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    engrain.queue(failures(), other)
    engrain("enable", "--project", other)
    engrain("consolidate", "--force", "--project", other)
    assert [engrain.json("approve", each, "--yes")["scope"] for each in ids] == ["global", "project"]


def test_branch_commits_only_the_rule(engrain, ids, repo):
    subprocess.run(["git", "commit", "-qm", "start", "--allow-empty"], check=True)
    (repo / "staged.txt").write_text("mine")
    subprocess.run(["git", "add", "staged.txt"], check=True)
    engrain("approve", ids[0], "--branch", "--yes")
    shown = subprocess.check_output(["git", "show", "--name-only", "--format=%D"], text=True).split()
    assert shown == ["HEAD", "->", f"engrain/{ids[0]}", RULE_FILE]
    assert subprocess.check_output(["git", "status", "--porcelain"], text=True) == "A  staged.txt\n"


def test_reset_clears_what_is_pending_and_can_be_undone(engrain, ids):
    queue = engrain.queue([])
    before = queue.read_bytes()
    engrain("reset", code=1)
    engrain("reset", "--yes")
    assert (queue.read_bytes(), engrain.consolidated(), engrain.counts()["pending"]) == (b"", [], 0)
    engrain("undo", "--yes")
    assert (queue.read_bytes(), [c["id"] for c in engrain.consolidated()]) == (before, ids)
    assert engrain.counts()["pending"] == 7


def test_remember_is_a_rule_if_confirmed_and_otherwise_a_candidate(engrain):
    waiting = engrain.json("remember", "Keep migrations reversible.")
    assert (engrain.json("rules"), [c["id"] for c in engrain.json("candidates")]) == ([], [waiting["id"]])
    shown = engrain("remember", "Mock the clock in unit tests.", "--category", "gotcha", "--yes").out
    assert "Category: gotcha. Domain: testing." in shown
    assert "already" in engrain("remember", "Mock the clock in unit tests.", "--yes").out
    assert [rule["scope"] for rule in engrain.json("rules")] == ["personal"]


def test_eight_shell_writers_lose_no_line_while_the_afc_queue_is_cleaned(engrain, repo):
    lay_out("afc", repo)
    queue, stop = repo / ".claude/.afc-learner-queue.jsonl", repo / "stop"
    found = engrain.consolidated()
    script = """n=0; while [ ! -e "$2" ]; do n=$((n+1)); line="{\\"writer\\":$0,\\"n\\":$n}"
        if [ $0 -lt 2 ]; then { sleep 0.3; echo "$line"; } >> "$1"; else echo "$line" >> "$1"; sleep 0.01; fi
        done; echo $n"""
    command = ["bash", "-c", script]
    writers = [subprocess.Popen([*command, str(n), queue, stop], stdout=subprocess.PIPE) for n in range(8)]
    with ExitStack() as stack:
        stack.callback(stop.touch)
        for candidate in found[:5]:
            engrain("dismiss", candidate["id"], "--yes")
    written = [(n, k + 1) for n, writer in enumerate(writers) for k in range(int(writer.communicate()[0]))]
    entries = [json.loads(line) for line in queue.read_text(errors="replace").splitlines()]
    assert sorted((entry["writer"], entry["n"]) for entry in entries if "writer" in entry) == written
    assert sum("excerpt" in entry for entry in entries) == 17 - sum(c["count"] for c in found[:5])


def test_a_bullet_under_never_is_read_as_forbidden(engrain, repo):
    (repo / "CLAUDE.md").write_text("## Never\n- use yarn\n\n## Style\n- use tabs\n")
    yarn, tabs = engrain.json("check", "Use yarn.", "Use tabs.")
    assert ([m["text"] for m in yarn["conflicts"]], yarn["duplicates"]) == (["Never: use yarn"], [])
    assert [match["text"] for match in tabs["duplicates"]] == ["use tabs"]


def test_a_commit_that_a_hook_rejects_leaves_nothing_staged(engrain, ids, repo):
    subprocess.run(["git", "commit", "-qm", "start", "--allow-empty"], check=True)
    (repo / ".git/hooks/pre-commit").symlink_to(shutil.which("false"))
    assert "saved, but not committed" in engrain("approve", ids[0], "--branch", "--yes", code=1).err
    assert subprocess.check_output(["git", "status", "--porcelain"], text=True) == "?? .claude/\n"


def test_a_global_rule_made_outside_a_project_makes_none_and_is_undone_from_anywhere(engrain, repo, home):
    os.chdir(home)
    rule = engrain.json("remember", "Keep migrations reversible.", "--global", "--yes")
    assert (engrain.json("status")["projects"], len(engrain.json("rules")), len(engrain.json("export"))) == (
        [],
        1,
        1,
    )
    (home / "plain").mkdir()
    assert engrain.json("enable", "--project", home / "plain")["path"] == str(home / "plain")
    engrain("undo", rule["id"], "--yes", "--project", repo)
    assert engrain.json("rules") == []


def test_an_unconfirmed_request_keeps_the_scope_that_was_asked_for(engrain):
    waiting = engrain.json("remember", "Keep migrations reversible.", "--global")
    assert engrain.json("approve", waiting["id"], "--yes")["scope"] == "global"


def test_a_new_rule_documents_its_candidate_at_once(engrain):
    for flags in ([], ["--yes"]):
        engrain("remember", "Keep migrations reversible.", *flags)
    assert [found["state"] for found in engrain.json("candidates", "--all")] == ["documented"]
    engrain("undo", "--yes")
    assert [found["state"] for found in engrain.json("candidates", "--all")] == ["ready"]


def test_from_a_worktree_the_real_path_is_shown_and_no_branch_is_switched(engrain, ids, repo, tmp_path):
    subprocess.run(["git", "commit", "-qm", "start", "--allow-empty"], check=True)
    subprocess.run(["git", "worktree", "add", "-q", tmp_path / "feature"], check=True)
    os.chdir(tmp_path / "feature")
    assert "main checkout" in engrain("approve", ids[0], "--branch", "--yes", code=1).err
    assert f"Saved in {repo / RULE_FILE}" in engrain("approve", ids[0], "--yes").out


def test_a_dry_run_does_not_roll_back_a_decision_that_is_under_way(engrain, ids, repo, monkeypatch):
    def write_then_rehearse(edit):
        write(edit)
        subprocess.run(["engrain", "consolidate", "--dry-run"], check=True, stdout=subprocess.DEVNULL)

    monkeypatch.setattr(journal, "write", write_then_rehearse)
    engrain("approve", ids[0], "--yes")
    assert [rule["id"] for rule in engrain.json("rules")] == [ids[0]]


@pytest.mark.parametrize("link", [".engrain/queue.jsonl", ".claude/.afc-learner-queue.jsonl"])
def test_a_queue_that_is_a_link_is_never_emptied(engrain, repo, link):
    engrain("enable")
    (repo / "main.py").write_text("print()\n")
    (repo / link).parent.mkdir(exist_ok=True)
    (repo / link).symlink_to(repo / "main.py")
    assert "is a link" in engrain("reset", "--yes", code=1).err
    assert (repo / "main.py").read_text() == "print()\n"


def test_enabling_writes_through_no_link(engrain, repo):
    (repo / ".claude/afc").mkdir(parents=True)
    (repo / ".claude/afc/learner.json").symlink_to(repo / "CLAUDE.md")
    (repo / "src").mkdir()
    (repo / ".engrain").symlink_to("src")
    engrain("enable", "--afc", code=1)
    (repo / ".engrain").unlink()
    engrain("enable", "--afc")
    assert tree(repo) == {}


def test_a_request_can_be_made_again_after_a_reset_or_a_retirement(engrain):
    def ask():
        waiting = engrain.json("remember", "Keep migrations reversible.")
        assert waiting["state"] == "ready"
        return waiting["id"]

    ask()
    engrain("reset", "--yes")
    engrain("approve", rule_id := ask(), "--yes")
    engrain("rules", "retire", rule_id, "--yes")
    ask()


def test_repeating_a_global_rule_does_not_narrow_it(engrain):
    for flags in (["--global"], []):
        engrain("remember", "Keep migrations reversible.", "--yes", *flags)
    assert [rule["scope"] for rule in engrain.json("rules")] == ["global"]


@pytest.mark.parametrize(
    ("name", "cause"), [("AGENTS.md", "uncommitted changes"), (".gitignore", "git ignores")]
)
def test_branch_is_refused_before_anything_is_written(engrain, ids, repo, name, cause):
    (repo / name).write_text("AGENTS.md\n")
    subprocess.run("git add . && git commit -qm start", shell=True, check=True)
    (repo / name).write_text("AGENTS.md\nmine\n")
    before = tree(repo)
    assert cause in engrain("approve", ids[0], "--target", "agents", "--branch", "--yes", code=1).err
    assert tree(repo) == before
