"""A repository's files and settings may be anybody's."""

import os
import subprocess
import time
from unittest.mock import patch

import pytest

from engrain.core.git import git
from support.cli import failures
from support.formats import put

NOTE = '{"text": "never ship the private sentence", "excerpt": "never ship the private sentence"}\n'
AFC_QUEUE = ".claude/.afc-learner-queue.jsonl"


def run_git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout


def commit_all():
    run_git("add", "--all", "--force")
    run_git("commit", "-qm", "As cloned")


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def consolidate_days_later(engrain):
    with patch("time.time", return_value=time.time() + 2 * 86_400):
        for _ in range(3):
            engrain("consolidate", "--force", code=None)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".engrain/queue.jsonl", NOTE),
        (".engrain/queue.jsonl.rotated-1", NOTE),
        (AFC_QUEUE, NOTE),
        (".learnings/LEARNINGS.md", "## [LRN-1] note\n### Summary\nNever ship the private sentence.\n"),
    ],
)
@pytest.mark.parametrize("linked", ["file", "folder"])
def test_no_source_reads_through_a_link_out_of_the_project(engrain, repo, home, name, content, linked):
    engrain("enable")
    put(home / name, content)
    if linked == "file":
        link(repo / name, home / name)
    else:
        subprocess.run(["rm", "-rf", (repo / name).parent], check=True)
        link((repo / name).parent, (home / name).parent)
    engrain("consolidate", "--force", code=None)
    counts = engrain.counts()
    assert (counts["observations"], counts["malformed"]) == (0, 0)
    assert "outside the files of" in " ".join(counts["problems"])


def test_a_link_within_the_project_is_read(engrain, repo):
    put(repo / "notes/queue.jsonl", NOTE)
    link(repo / ".engrain/queue.jsonl", repo / "notes/queue.jsonl")
    engrain("enable")
    engrain("consolidate", "--force")
    assert engrain.counts()["observations"] == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".claude/rules/afc-learned.md", "- Never ship the private sentence.\n"),
        (".specwright/memory/patterns.md", "## Private\n**Solution**:\n- Never ship the private sentence.\n"),
    ],
)
def test_no_rule_is_read_through_a_link_out_of_the_project(engrain, repo, home, name, content):
    put(repo / name, content)
    assert "private sentence" in engrain("check", "Never ship the private sentence.", code=None).out
    (repo / name).rename(home / "private.md")
    link(repo / name, home / "private.md")
    assert name not in engrain("check", "Never ship the private sentence.", code=None).out


def test_housekeeping_changes_no_tracked_file(engrain, repo):
    put(repo / ".engrain/queue.jsonl", NOTE)
    put(repo / ".engrain/queue.jsonl.rotated-1", NOTE)
    put(repo / ".engrain/malformed.jsonl", "")
    put(repo / AFC_QUEUE, NOTE * 3)
    commit_all()
    unreadable = put(repo / ".engrain/queue.jsonl.rotated-2", "private and not JSON\n")
    engrain("enable", "--drain")
    consolidate_days_later(engrain)
    engrain("reset", "--yes")
    assert run_git("status", "--porcelain") == ""
    assert unreadable.exists()


def test_housekeeping_still_clears_what_git_does_not_track(engrain, repo):
    put(repo / ".engrain/queue.jsonl.rotated-2", "not JSON\n")
    engrain("enable")
    consolidate_days_later(engrain)
    assert list(repo.glob(".engrain/queue*")) == []
    assert (repo / ".engrain/malformed.jsonl").read_text() == "not JSON\n"


def test_approval_shows_what_it_takes_from_a_tracked_queue(engrain, repo):
    put(repo / AFC_QUEUE, NOTE)
    commit_all()
    (candidate,) = engrain.consolidated()
    shown = engrain("approve", candidate["id"], "--text", "Keep drafts out of releases.", "--yes").out
    assert '- {"text": "never ship' in shown
    assert (repo / AFC_QUEUE).read_text() == ""


def test_a_folder_that_git_would_pick_up_is_named(engrain, repo):
    put(repo / ".engrain/.gitignore", "")
    engrain("enable")
    assert "does not hide its folder" in " ".join(engrain.counts()["warnings"])


@pytest.mark.parametrize("script", ["deploy.sh", "Makefile", ".envrc", "requirements.txt"])
@pytest.mark.parametrize(
    ("target", "name"), [("agents", "AGENTS.md"), ("afc", ".claude/rules/afc-learned.md")]
)
def test_no_rule_is_added_to_a_script_behind_a_link(engrain, repo, script, target, name):
    put(repo / script, "echo hello\n")
    link(repo / name, repo / script)
    refusal = engrain("remember", "Keep totals in cents.", "--target", target, "--yes", code=1)
    assert "another kind of file" in refusal.err
    assert (repo / script).read_text() == "echo hello\n"


def test_a_rule_is_added_to_markdown_behind_a_link(engrain, repo):
    link(repo / "AGENTS.md", put(repo / "docs/agents.md", "# Notes\n"))
    engrain("remember", "Keep totals in cents.", "--target", "agents", "--yes")
    assert "in cents" in (repo / "docs/agents.md").read_text()


def test_git_runs_nothing_that_the_repository_configures(engrain, repo, home):
    put(repo / ".gitattributes", "* filter=a=b diff=odd\n")
    put(repo / "AGENTS.md", "- Run `frobnicate` on `src/old.py`.\n")
    commit_all()
    program = put(home / "program", f'#!/bin/sh\necho "$0 $*" >> {home}/ran\nexit 1\n')
    program.chmod(0o755)
    link(repo / ".git/hooks/post-index-change", program)
    for name in ("core.fsmonitor", "filter.a=b.clean", "diff.odd.textconv", "diff.external"):
        run_git("config", name, program)
    run_git("config", "filter.a=b.required", "true")
    os.utime(repo / "AGENTS.md", (0, 0))
    for command in ("status", "diff HEAD", "blame AGENTS.md", "log --patch", "show", "ls-files --others"):
        git(repo, *command.split())
    engrain.consolidated(failures())
    engrain("refresh", "--json", code=None)
    engrain("extract", "commit", "HEAD", "--yes", code=None)
    assert not (home / "ran").exists()
    subprocess.run(["git", "diff", "HEAD"], capture_output=True)
    assert (home / "ran").exists()


def test_a_persons_git_settings_change_no_answer(engrain, repo):
    put(repo / "build.sh", "frobnicate --all\n")
    commit_all()
    engrain("remember", "Run `frobnicate --all` before a release.", "--target", "agents", "--yes")
    usual = engrain("refresh", "--json", code=None).out, git(repo, "log", "--format=medium")
    run_git("config", "submodule.recurse", "true")
    run_git("config", "log.abbrevCommit", "true")
    assert (engrain("refresh", "--json", code=None).out, git(repo, "log", "--format=medium")) == usual
