"""Scan 4,000 sessions in 50 projects, against the same sessions in one.

The sessions are those of `transcripts.py`, cut short: the less there is to read, the more each project's own
cost shows.
"""

import json
import os
import sys
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from harness import Cost, report, run, sandbox
from transcripts import Script, Turn, claude, codex, gemini

TURNS = 12


class ShortScript(Script):
    def turns(self) -> Iterator[Turn]:
        return islice(super().turns(), TURNS)


def write_sessions(projects: list[Path], count: int) -> None:
    """Seven in ten are Claude Code's, two Codex's and one Gemini's."""
    home, script = Path.home(), ShortScript()
    for number in range(count):
        project, session = projects[number // 10 % len(projects)], script.id()
        slug = "".join(char if char.isalnum() else "-" for char in str(project))
        client, folder = [
            *[(claude, home / ".claude/projects" / slug)] * 7,
            *[(codex, home / f".codex/sessions/2026/03/{number % 28 + 1:02}")] * 2,
            (gemini, home / ".gemini/tmp" / project.name / "chats"),
        ][number % 10]
        folder.mkdir(parents=True, exist_ok=True)
        if client is gemini:
            (folder.parent / ".project_root").write_text(str(project))
        records = client(script, session, str(project))
        (folder / f"{session}.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def scan_cost(project_count: int, sessions: int) -> Cost:
    with sandbox():
        projects = [Path.home() / f"code/project-{number}" for number in range(project_count)]
        for project in projects:
            run(["git", "init", "-q", project])
            run(["git", "-C", project, "remote", "add", "origin", f"git@example.com:acme/{project.name}"])
        write_sessions(projects, sessions)
        os.chdir(Path.home() if project_count > 1 else projects[0])
        cost = run(["sh", "-c", "exec engrain scan --json > ~/found.json"])
        found = json.loads((Path.home() / "found.json").read_text())
        assert len(found["projects"]) == project_count
        assert found["sessions"] > 0.95 * sessions  # A few have neither a prompt nor a command.
        return cost


def main(projects: int = 50, sessions: int = 4000) -> None:
    one, many = scan_cost(1, sessions), scan_cost(projects, sessions)
    report(
        f"Scan {sessions:,} sessions in {projects} projects, against one",
        many.cpu / one.cpu,
        "x",
        at_most=1.5,
    )
    report("Its peak memory", many.peak_mb, "MB", at_most=200)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
