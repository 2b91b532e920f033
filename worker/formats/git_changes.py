"""The small corrections in a diff: one name put for another, or a stray statement taken out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from engrain.core.diffs import split_diff
from engrain.core.scrub import redact_diff
from engrain.core.text import clip

_TOKEN = re.compile(r"[^\W\d]\w*+(?>\.[^\W\d]\w*+)*+|\d[\w.]*+|[=!<>&|?]++|\S")
_NAME = re.compile(r"[^\W\d][\w.]++")
_OPERATOR = re.compile(r"[=!&|?]{2,3}")
_STATEMENT = re.compile(r"\s*+([^\W\d][\w.]*+!?)(?:\(|;?\s*+$)")
# Calls and keywords that people put in while debugging.
_DEBUGGING = re.compile(r"print|puts|console\.|debug|dbg|dump|breakpoint|pdb|pry|\blog\b|^dd$", re.IGNORECASE)
_HASH = re.compile(r"\d.*\d.*\d")
_LONGEST_LINE = 240
_LARGEST_HUNK = 12
_MOST_TOKENS = 4


@dataclass(frozen=True)
class Replacement:
    old: str
    new: str  # Empty if it was only taken out.
    file: str
    example: str


def changes_in(diff: str) -> Iterator[Replacement]:
    """The changes in a diff that was made without context lines."""
    hunks = list(_hunks(diff))
    added_names = {name for _, _, added in hunks for line in added for name in _NAME.findall(line)}
    for file, removed, added in hunks:
        if len(removed) + len(added) > 2 * _LARGEST_HUNK:
            continue
        for line in removed:
            if added:
                yield from _replacements(file, line, added)
            elif (
                (found := _STATEMENT.match(line))
                and _DEBUGGING.search(found[1])
                and found[1] not in added_names
            ):
                yield Replacement(found[1], "", file, f"removed {clip(line, 100)}")


def _hunks(diff: str) -> Iterator[tuple[str, list[str], list[str]]]:
    """The file, the removed lines and the added lines of each hunk."""
    for file in split_diff(diff)[1]:
        for hunk in file.hunks:
            lines = [line for line in redact_diff(hunk).split("\n") if len(line) <= _LONGEST_LINE]
            removed, added = ([ln[1:].strip() for ln in lines if ln[:1] == sign] for sign in "-+")
            yield file.name, removed, added


def _replacements(file: str, line: str, added: Sequence[str]) -> Iterator[Replacement]:
    """What changed between a removed line and the added line most like it."""
    old = list(_TOKEN.finditer(line))
    words = [token[0] for token in old]
    matchers = {other: SequenceMatcher(None, words, _TOKEN.findall(other)) for other in added}
    successor = max(matchers, key=lambda other: matchers[other].ratio())
    new = list(_TOKEN.finditer(successor))
    edits = [edit for edit in matchers[successor].get_opcodes() if edit[0] == "replace"]
    if matchers[successor].ratio() < 0.4 or len(edits) > 2:
        return
    for _, start, end, new_start, new_end in edits:
        # `is` replaces `==` before None, not everywhere.
        reach = int(bool(_OPERATOR.fullmatch(words[start])) and words[end : end + 1] in (["None"], ["null"]))
        was, now = old[start : end + reach], new[new_start : new_end + reach]
        if _is_nameable(was) and _is_nameable(now) and was[0][0] not in (token[0] for token in now[1:]):
            yield Replacement(
                _text(was), _text(now), file, f"{clip(line, 100)} became {clip(successor, 100)}"
            )


def _is_nameable(tokens: Sequence[re.Match[str]]) -> bool:
    """A name or an operator, not a value, a version or half an expression."""
    text = _text(tokens)
    return (
        len(tokens) <= _MOST_TOKENS
        and bool(_NAME.fullmatch(tokens[0][0]) or _OPERATOR.fullmatch(tokens[0][0]))
        and not any(token[0][0].isdigit() or token[0] in "`\"'[]{},;" for token in tokens)
        and text.count("(") == text.count(")")
        and not _HASH.search(text)
        and not re.fullmatch(r"v\d.*|true|false|null|none|REDACTED", text, re.IGNORECASE)
    )


def _text(tokens: Sequence[re.Match[str]]) -> str:
    return tokens[0].string[tokens[0].start() : tokens[-1].end()]
