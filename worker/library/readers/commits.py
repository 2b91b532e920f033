"""Commit messages with their diffs, as `git log -p`, `git show` and `git format-patch` print them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from engrain.core.text import one_line
from engrain.worker.formats.pwrl.categories import Section
from engrain.worker.formats.pwrl.folder import FOLDER
from engrain.worker.formats.pwrl.passage import Document, Genre, MaterialReader, Passage, labelled
from engrain.worker.library.readers.code import language_of

COMMIT_START = re.compile(r"^(?:commit|From) ([0-9a-f]{7,64})\b.*\n", re.MULTILINE)
_ONE_LINE = re.compile(r"([0-9a-f]{7,40}) (?:\((?:HEAD|tag:|origin/)[^)]*+\) )?(.+)")
_FILE_START = re.compile(r"^diff --git \S++ (?:b/)?(.*)\n", re.MULTILINE)
_FIX = re.compile(r"fix(?:\(([^)]{1,40})\))?!?: ++|(?=fix )", re.IGNORECASE)
_LIST = re.compile(r"\s*+(?:[-*+]|\d++[.)]) ")
_TRAILER = re.compile(
    r"^(?:[\w-]{1,30}-(?:by|to|id|on)|cc|refs?|link|see-also):.*|^\(cherry picked from.*"
    r"|^\W{0,3}Generated with .*"
    r"|^(?:fix(?:es)?|close[sd]?|resolves):? (?:[^\s#]{0,80}#\d++|https?:\S++|[0-9a-f]{7,40}\b.*)\.?$",
    re.MULTILINE | re.IGNORECASE,
)
_UNTELLING = re.compile(r"\.(?:lock|sum|snap|svg|map|min\.js|pem|key)$|-lock\.(?:json|yaml)$|(?:^|/)\.env")
_DIFF_LINES, _FILE_LINES = 120, 40


@dataclass(frozen=True)
class _Commit:
    origin: str
    message: str
    diffs: dict[str, str]  # By file.


def _read(document: Document) -> Iterator[Passage]:
    for commit in _commits(document):
        if commit.diffs and all(name.startswith(f"{FOLDER}/") for name in commit.diffs):
            continue
        subject, _, body = _TRAILER.sub("", commit.message).strip().partition("\n")
        fix = _FIX.match(subject)
        title = re.sub(r" \(#\d++\)$", "", subject[fix.end() if fix else 0 :])
        files = sorted((name for name in commit.diffs if not _UNTELLING.search(name)), key=_least_telling)
        # A fix to code with a paragraph on why. A list only says what else was changed.
        in_code = not commit.diffs or any(map(language_of, files))
        explained = bool(fix and in_code and body.strip() and not _LIST.match(body))
        yield Passage(
            commit.origin,
            body.strip("\n"),
            Genre.LESSON if explained else Genre.PROSE,
            title,
            parts={Section.SOLUTION: title}
            if explained and Section.SOLUTION not in labelled(body)[1]
            else {},
            category="technical-fix",
            code=_excerpt(files, commit.diffs),
            language="diff",
            files=files[:5],
            tags=[tag for tag in (fix[1] if fix else "", *map(language_of, files[:1])) if tag],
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
    """The first hunks of each file. A new file shows no change, so it comes last and shorter."""
    lines: list[str] = []
    whole = {name for name in files if diffs[name].startswith(("new file", "deleted file"))}
    for name in sorted(files, key=lambda name: name in whole):
        hunks = diffs[name].partition("\n@@")[2].partition("\n-- \n")[0].rstrip("\n")
        most = _FILE_LINES // 4 if name in whole else _FILE_LINES
        shown = [line for line in f"@@{hunks}".split("\n", most)[:most] if len(line) < 500]
        if hunks and len(lines) + len(shown) < _DIFF_LINES:
            lines += [f"--- {name}", *shown]
    return "\n".join(lines)


READER = MaterialReader(
    _read, takes=lambda name: name.endswith((".patch", ".diff")), wanted="commit messages and diffs"
)
