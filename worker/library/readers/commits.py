"""Commit messages with their diffs, as `git log -p`, `git show` and `git format-patch` print them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from engrain.core.text import one_line
from engrain.worker.library.categories import Part
from engrain.worker.library.readers import base
from engrain.worker.library.readers.base import Document, Reader
from engrain.worker.library.readers.code import language_of
from engrain.worker.library.shelf import FOLDER
from engrain.worker.sources.base import Reading

COMMIT_START = re.compile(r"^(?:commit|From) ([0-9a-f]{7,64})\b.*\n", re.MULTILINE)
_ONE_LINE = re.compile(r"([0-9a-f]{7,40}) (?:\((?:HEAD|tag:|origin/)[^)]*+\) )?(.+)")
_FILE_START = re.compile(r"^diff --git \S++ (?:b/)?(.*)\n", re.MULTILINE)
_CONVENTIONAL = re.compile(r"([a-z]{2,10})(?:\(([^)]{1,40})\))?!?: ++", re.IGNORECASE)
_TRAILER = re.compile(
    r"^(?:[\w-]{1,30}-(?:by|to|id|on)|cc|refs?|link|see-also):.*|^\(cherry picked from.*"
    r"|^\W{0,3}Generated with .*"
    r"|^(?:fix(?:es)?|close[sd]?|resolves):? (?:[^\s#]{0,80}#\d++|https?:\S++|[0-9a-f]{7,40}\b.*)\.?$",
    re.MULTILINE | re.IGNORECASE,
)
_CATEGORY = {"fix": "technical-fix", "perf": "technical-fix", "feat": "pattern", "refactor": "pattern"}
_CATEGORY |= {"test": "pattern", "ci": "workflow", "build": "workflow", "revert": "decision"}
_CHORES = ("chore", "style", "docs", "release")
_ROUTINE = re.compile(
    r"(?:release|version|wip|fixup!|squash!|initial commit|first commit|v?\d++\.\d)(?![a-z])"
    r"|.{0,40}\b(?:typos?|changelog|readme|formatting|whitespace|lock ?file)\b",
    re.IGNORECASE,
)
_UNTELLING = re.compile(r"\.(?:lock|sum|snap|svg|map|min\.js|pem|key)$|-lock\.(?:json|yaml)$|(?:^|/)\.env")
_DIFF_LINES = 24


@dataclass(frozen=True)
class _Commit:
    origin: str
    message: str
    diffs: dict[str, str]  # By file.


def _read(document: Document, reading: Reading) -> None:
    for commit in _commits(document):
        subject, _, body = _TRAILER.sub("", commit.message).strip().partition("\n")
        prefix = _CONVENTIONAL.match(subject)
        prefix = prefix if prefix and prefix[1].lower() in (*_CATEGORY, *_CHORES) else None
        kind, scope = (prefix[1].lower(), prefix[2]) if prefix else ("", "")
        title = re.sub(r" \(#\d++\)$", "", subject[prefix.end() if prefix else 0 :])
        explained = base.has_substance(body)
        if commit.diffs and all(name.startswith(f"{FOLDER}/") for name in commit.diffs):
            reading.ignore("changes only the library")
        elif title.lower().startswith(("merge ", "bump ")) or (_ROUTINE.match(title) and len(body) < 200):
            reading.ignore("routine")
        elif not explained and (kind in _CHORES or not base.has_substance(title)):
            reading.ignore(base.TOO_SHORT)
        else:
            parts = base.sort_prose(body) if explained else {}
            parts.setdefault(Part.SOLUTION, title)  # The subject says what was done.
            files = sorted((name for name in commit.diffs if not _UNTELLING.search(name)), key=_least_telling)
            fixes = re.match(r"(?:fix|prevent|avoid|stop|handle|correct)", title, re.IGNORECASE)
            reading.add(
                base.observed(
                    commit.origin,
                    parts,
                    title=title,
                    category=_CATEGORY.get(kind, "technical-fix" if fixes else "pattern"),
                    excerpt=_excerpt(files, commit.diffs),
                    language="diff",
                    files=files[:5],
                    tags=[tag for tag in (scope, *map(language_of, files[:1])) if tag],
                )
            )


def _commits(document: Document) -> Iterator[_Commit]:
    _, *pieces = COMMIT_START.split(document.text)
    for sha, text in zip(pieces[::2], pieces[1::2], strict=True):
        text, diffs = _split_diff(text)
        head, _, body = text.partition("\n\n")
        if mailed := re.search(r"^Subject: (?:\[[^]]*+\] )?(.*(?:\n .*)*+)", head, re.MULTILINE):
            message = one_line(mailed[1]) + "\n\n" + f"\n{body}".partition("\n---\n")[0]
        else:
            message = "\n".join(line[4:] for line in body.split("\n") if line.startswith("    ") or not line)
        yield _Commit(f"commit {sha[:10]}", message, diffs)
    if pieces or not document.text.strip():
        return
    listed = [_ONE_LINE.fullmatch(line) for line in document.text.strip().split("\n")]
    if all(listed):
        yield from (_Commit(f"commit {found[1][:10]}", found[2], {}) for found in listed if found)
    else:
        yield _Commit(document.name, *_split_diff(document.text))


def _split_diff(text: str) -> tuple[str, dict[str, str]]:
    before, *pieces = _FILE_START.split(text)
    return before, dict(zip(pieces[::2], pieces[1::2], strict=True))


def _least_telling(name: str) -> tuple[bool, bool]:
    return not language_of(name), bool(re.search(r"test|spec", name))


def _excerpt(files: list[str], diffs: dict[str, str]) -> str:
    """The first hunks. A new file shows no change, so it comes last and shorter."""
    lines: list[str] = []
    whole = {name for name in files if diffs[name].startswith(("new file", "deleted file"))}
    for name in sorted(files, key=lambda name: name in whole):
        hunks = diffs[name].partition("\n@@")[2].partition("\n-- \n")[0].rstrip("\n")
        most = _DIFF_LINES // 3 if name in whole else _DIFF_LINES
        shown = [line for line in f"@@{hunks}".split("\n", most)[:most] if len(line) < 500]
        if hunks and (not lines or len(lines) + len(shown) < _DIFF_LINES):
            lines += [f"--- {name}", *shown]
    return "\n".join(lines)


READER = Reader(
    _read, takes=lambda name: name.endswith((".patch", ".diff")), wanted="commits that explain a change"
)
