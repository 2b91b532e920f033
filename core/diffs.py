"""Diffs and logs as git prints them. They may have been pasted, so nothing need be whole."""

import re
from typing import NamedTuple

from engrain.core.text import one_line

# A repository's settings must not change the shape of the output.
PLAIN_DIFF = ("--no-color", "--src-prefix=a/", "--dst-prefix=b/")
PLAIN_LOG = ("--format=medium", "--no-notes")
COMMIT_START = re.compile(r"^(?:commit|From) ([0-9a-f]{7,64})\b.*\n", re.MULTILINE)
_ONE_LINE = re.compile(r"([0-9a-f]{7,40}) (?:\((?:HEAD|tag:|origin/)[^)]*+\) )?(.+)")
_FILE_START = re.compile(r'^diff --git (?:.* "?b/|\S++ )(.*)\n', re.MULTILINE)
_HUNK_START = re.compile(r"^(?=@@)", re.MULTILINE)
_NEW_LINES = re.compile(r"@@ \S++ \+(\d{1,9})(?:,(\d{1,9}))?")


class FileDiff(NamedTuple):
    name: str
    whole: bool  # The file was added or deleted.
    hunks: list[str]  # Each with its "@@" line.

    def new_lines(self) -> set[int]:
        """The numbers of the lines that its hunks cover in the new file."""
        spans = (found.groups("1") for hunk in self.hunks if (found := _NEW_LINES.match(hunk)))
        return {number for start, size in spans for number in range(int(start), int(start) + int(size))}


class Commit(NamedTuple):
    hash: str  # Empty for a bare message.
    message: str
    files: list[FileDiff]


def split_diff(text: str) -> tuple[str, list[FileDiff]]:
    """What stands before the diff, and the diff of each file."""
    before, *pieces = _FILE_START.split(text)
    files = []
    for name, body in zip(pieces[::2], pieces[1::2], strict=True):
        header, *hunks = _HUNK_START.split(body)
        files.append(FileDiff(name.rstrip('" \t'), header.startswith(("new file", "deleted file")), hunks))
    return before, files


def commits_in(log: str) -> list[Commit]:
    """From `git log`, `git show` or `git format-patch`. Any other text is one message."""
    _, *pieces = COMMIT_START.split(log)
    if pieces or not log.strip():
        return list(map(_commit, pieces[::2], pieces[1::2]))
    listed = [_ONE_LINE.fullmatch(line) for line in log.strip().split("\n")]
    if all(listed):
        return [Commit(found[1], found[2], []) for found in listed if found]
    return [Commit("", *split_diff(log))]


def _commit(sha: str, text: str) -> Commit:
    text, files = split_diff(text)
    head, _, body = text.partition("\n\n")
    if mailed := re.search(r"^Subject: (?:\[[^]]*+\] )?(.*(?>\n .*)*+)", head, re.MULTILINE):
        return Commit(sha, one_line(mailed[1]) + "\n\n" + f"\n{body}".partition("\n---\n")[0], files)
    message = (line[4:] for line in body.split("\n") if line.startswith("    ") or not line)
    return Commit(sha, "\n".join(message), files)
