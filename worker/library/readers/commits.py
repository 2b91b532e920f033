"""Commit messages with their diffs, as `git log -p`, `git show` and `git format-patch` print them."""

import re
from collections.abc import Iterator

from engrain.core.diffs import FileDiff, commits_in
from engrain.core.markdown import LIST_MARK
from engrain.worker.formats.pwrl.categories import Section
from engrain.worker.formats.pwrl.folder import FOLDER
from engrain.worker.formats.pwrl.passage import Document, Genre, MaterialReader, Passage, labelled
from engrain.worker.library.readers.code import language_of

_FIX = re.compile(r"fix(?:\(([^)]{1,40})\))?!?: ++|(?=fix )", re.IGNORECASE)
_TRAILER = re.compile(
    r"^(?:[\w-]{1,30}-(?:by|to|id|on)|cc|refs?|link|see-also):.*|^\(cherry picked from.*"
    r"|^\W{0,3}Generated with .*"
    r"|^(?:fix(?:es)?|close[sd]?|resolves):? (?:[^\s#]{0,80}#\d++|https?:\S++|[0-9a-f]{7,40}\b.*)\.?$",
    re.MULTILINE | re.IGNORECASE,
)
_UNTELLING = re.compile(r"\.(?:lock|sum|snap|svg|map|min\.js|pem|key)$|-lock\.(?:json|yaml)$|(?:^|/)\.env")
_DIFF_LINES, _FILE_LINES = 120, 40


def _read(document: Document) -> Iterator[Passage]:
    for commit in commits_in(document.text):
        diffs = {file.name: file for file in commit.files}
        if diffs and all(name.startswith(f"{FOLDER}/") for name in diffs):
            continue
        subject, _, body = _TRAILER.sub("", commit.message).strip().partition("\n")
        fix = _FIX.match(subject)
        title = re.sub(r" \(#\d++\)$", "", subject[fix.end() if fix else 0 :])
        files = sorted((name for name in diffs if not _UNTELLING.search(name)), key=_least_telling)
        # A fix to code with a paragraph on why. A list only says what else was changed.
        in_code = not diffs or any(map(language_of, files))
        explained = bool(fix and in_code and body.strip() and not LIST_MARK.match(body.lstrip()))
        yield Passage(
            f"commit {commit.hash[:10]}" if commit.hash else document.name,
            body.strip("\n"),
            Genre.LESSON if explained else Genre.PROSE,
            title,
            parts={Section.SOLUTION: title}
            if explained and Section.SOLUTION not in labelled(body)[1]
            else {},
            category="technical-fix",
            code=_excerpt([diffs[name] for name in files]),
            language="diff",
            files=files[:5],
            tags=[tag for tag in (fix[1] if fix else "", *map(language_of, files[:1])) if tag],
        )


def _least_telling(name: str) -> tuple[bool, bool]:
    return not language_of(name), bool(re.search(r"test|spec", name))


def _excerpt(files: list[FileDiff]) -> str:
    """The first hunks of each file. A new file shows no change, so it comes last and shorter."""
    lines: list[str] = []
    for file in sorted(files, key=lambda file: file.whole):
        hunks = "".join(file.hunks).partition("\n-- \n")[0].rstrip("\n")
        most = _FILE_LINES // 4 if file.whole else _FILE_LINES
        shown = [line for line in hunks.split("\n", most)[:most] if len(line) < 500]
        if hunks and len(lines) + len(shown) < _DIFF_LINES:
            lines += [f"--- {file.name}", *shown]
    return "\n".join(lines)


READER = MaterialReader(
    _read, takes=lambda name: name.endswith((".patch", ".diff")), wanted="commit messages and diffs"
)
