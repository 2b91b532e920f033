"""Changes that recur in a project's latest fix and chore commits, for when nothing else is pending."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from engrain.core.diffs import PLAIN_DIFF
from engrain.core.errors import EngrainError
from engrain.core.git import git
from engrain.core.model import Observation, Project, Type
from engrain.core.source import own_key
from engrain.core.text import digest
from engrain.worker.formats.git_changes import Replacement, changes_in

_COMMITS = 25
_GROUPS = 5
_FIX_OR_CHORE = "(^|[^a-z])((bug|hot)?fix(e[sd]|ing|up)?|chores?)([^a-z]|$)"
# A commit larger than this is a reformatting or an import.
_MOST_CHANGED_LINES = 2000
_GENERATED = ("*.lock", "*-lock.*", "*.sum", "*.min.*", "*.map", "*.snap", "*.svg", "*CHANGELOG*")
_PREFIX = re.compile(r"(?:fix|chore|bugfix|hotfix)\w{0,3}(?:\([^)]{0,60}\))?!?:\s*+", re.IGNORECASE)
_REFERENCE = re.compile(r" ?\(?#\d++\)?")
_REMOVAL = re.compile(r"\b(?:remov|drop|delet|strip|stray|leftover|debug|clean)", re.IGNORECASE)


@dataclass(frozen=True)
class _Commit:
    hash: str
    time: datetime
    subject: str  # Without its "fix:" and its issue number.


# A lesson, with the commits that show it and the change in each.
_Group = tuple[str, dict[_Commit, Replacement]]


def recurring_corrections(project: Project) -> list[list[Observation]]:
    """Up to five groups of two or more commits, the largest first. A commit is in one group at most."""
    try:
        found = list(_same_change(project.path, _commits(project.path)))
    except EngrainError:  # No git, no repository or no commit.
        return []
    groups: list[list[Observation]] = []
    used: set[_Commit] = set()
    for lesson, members in sorted(found, key=lambda group: len(group[1]), reverse=True):
        unused = [commit for commit in members if commit not in used]
        if len(unused) >= 2:
            used.update(unused)
            groups.append([_observation(lesson, commit, members[commit]) for commit in unused])
    return groups[:_GROUPS]


def _commits(root: Path) -> list[_Commit]:
    """Oldest first."""
    search = ("--no-merges", "--regexp-ignore-case", "--extended-regexp", f"--grep={_FIX_OR_CHORE}")
    log = git(root, "log", f"-{_COMMITS}", *search, "--format=%H %ct %s", "-z")
    records = (re.match(r"(\w+) (\d{1,11}) (.*)", record) for record in reversed(log.split("\0")))
    return [
        _Commit(found[1], datetime.fromtimestamp(int(found[2]), UTC), _bare(found[3][:300]))
        for found in records
        if found
    ]


def _bare(subject: str) -> str:
    prefix = _PREFIX.match(subject)
    return _REFERENCE.sub("", subject[prefix.end() if prefix else 0 :]).strip()


def _diff(root: Path, commit: _Commit) -> str:
    show = ("diff-tree", "-r", "-M", "--no-commit-id", "--diff-filter=d", *PLAIN_DIFF, commit.hash)
    paths = ("--", ".", *(f":(exclude){pattern}" for pattern in _GENERATED))
    counts = re.findall(r"^(\d+)\t(\d+)\t", git(root, *show, "--numstat", *paths), re.MULTILINE)
    if sum(int(added) + int(removed) for added, removed in counts) > _MOST_CHANGED_LINES:
        return ""
    return git(root, *show, "--patch", "--unified=0", *paths)


def _same_change(root: Path, commits: Sequence[_Commit]) -> Iterator[_Group]:
    made: dict[tuple[str, str], dict[_Commit, Replacement]] = defaultdict(dict)
    for commit in commits:
        for change in changes_in(_diff(root, commit)):
            # Lines are deleted for many reasons. It is a correction only if the message says so.
            if change.new or _REMOVAL.search(commit.subject):
                made[change.old, change.new].setdefault(commit, change)
    # Among changes made in the same commits, the one that their messages name is the point of them.
    for (old, new), members in sorted(made.items(), key=lambda item: -_mentions(*item)):
        undone = len(made.get((new, old), ()))
        if len(members) >= 2 and len(members) > 2 * undone:
            lesson = f"Use `{new}` instead of `{old}`." if new else f"Never leave `{old}` in committed code."
            yield lesson, members


def _mentions(change: tuple[str, str], members: dict[_Commit, Replacement]) -> int:
    return sum(part.lower() in commit.subject.lower() for part in change if part for commit in members)


def _observation(lesson: str, commit: _Commit, change: Replacement) -> Observation:
    return Observation(
        type=Type.CORRECTION,
        text=lesson,
        context=f"{commit.subject}: {change.example}",
        files=(change.file,),
        session=commit.hash,
        timestamp=commit.time,
        topic=digest(lesson),
        key=own_key(commit.hash),
        source="git-history",
        origin=commit.hash,
    )
