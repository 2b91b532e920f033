"""Changing one value in a JSON text, while every other character stays: layout, order and comments."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Address = Sequence[str | int]

_STRING_OR_COMMENT = re.compile(r'"(?>[^"\\]++|\\.)*+"?|//[^\n]*+|/\*(?>[^*]++|\*(?!/))*+(?:\*/|\Z)', re.S)
_STRING_OR_LAST_COMMA = re.compile(r'"(?>[^"\\]++|\\.)*+"?|[\[{]\s*+,|(,)(?=\s*+[]}])', re.S)
_GAP = re.compile(r"[\s,:]*+")
_INDENT = re.compile(r"[ \t]*+")
_DECODER = json.JSONDecoder(strict=False)


@dataclass(frozen=True)
class Member:
    """A pair in an object, or an item in a list."""

    key: str | int
    start: int
    value_start: int
    end: int


def parse(text: str, *, comments: bool = False) -> Any:
    """Where comments are allowed, so is a comma after the last member."""
    return json.loads(_plain(text) if comments else text)


def put(text: str, address: Address, value: object) -> str:
    """Set the value at `address`, adding what leads to it. An index past a list's end appends."""
    plain = _plain(text)
    opening = len(plain) - len(plain.lstrip())
    for depth, key in enumerate(address):
        members, closing = members_of(plain, opening)
        member = _find(members, key)
        if member is None:
            for inner in reversed(address[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _append(text, plain, (opening, closing), members, key, value)
        opening = member.value_start
    assert member
    return text[:opening] + _spell(value, _indent_at(plain, opening), _step(plain)) + text[member.end :]


def remove(text: str, address: Address) -> str:
    """Take out the member at `address`, which must exist."""
    plain = _plain(text)
    inner = len(plain) - len(plain.lstrip())
    for key in address:
        opening = inner
        members, closing = members_of(plain, opening)
        member = _find(members, key)
        assert member
        inner = member.value_start
    assert member
    start = len(text[: member.start].rstrip())
    is_line_end = text.startswith(("\n", ",\n"), member.end)
    if plain[start - 1] == " " and "\n" in text[start : member.start] and not is_line_end:
        start = member.start  # The line end that closes a comment has to stay.
    if (comma := _without_comments(text).find(",", member.end, closing)) >= 0:
        return text[:start] + text[member.end : comma] + text[comma + 1 :]
    if len(members) > 1:
        comma = plain.index(",", members[-2].end)
        return text[:comma] + text[comma + 1 : start] + text[member.end :]
    rest = text[opening + 1 : start] + text[member.end : closing]
    return text[: opening + 1] + (rest if rest.strip() else "") + text[closing:]


def _plain(text: str) -> str:
    """As strict JSON, in which every position is the same."""
    return _STRING_OR_LAST_COMMA.sub(lambda found: " " if found[1] else found[0], _without_comments(text))


def _without_comments(text: str) -> str:
    """The text with spaces for its comments, so that positions in the two agree."""
    return _STRING_OR_COMMENT.sub(
        lambda found: found[0] if found[0][0] == '"' else re.sub(r"[^\n]", " ", found[0]), text
    )


def members_of(plain: str, opening: int) -> tuple[list[Member], int]:
    """What the object or list that opens at `opening` holds, and where it closes."""
    members: list[Member] = []
    at = _skip(_GAP, plain, opening + 1)
    while plain[at] not in "]}":
        start, key = at, len(members)
        if plain[opening] == "{":
            key, at = _DECODER.raw_decode(plain, at)
            at = _skip(_GAP, plain, at)
        end = _DECODER.raw_decode(plain, at)[1]
        members.append(Member(key, start, at, end))
        at = _skip(_GAP, plain, end)
    return members, at


def _find(members: list[Member], key: str | int) -> Member | None:
    # Of repeated keys, parsers keep the last.
    return next((member for member in reversed(members) if member.key == key), None)


def _append(
    text: str, plain: str, span: tuple[int, int], members: list[Member], key: str | int, value: object
) -> str:
    opening, closing = span
    outer, step = _indent_at(plain, opening), _step(plain)
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    end = len(text[:closing].rstrip())  # After any comment on the last member.
    if not members:
        added = f"\n{outer}{step}{label}{_spell(value, outer + step, step)}\n{outer}"
        return text[:end] + added + text[closing:]
    last = members[-1]
    if "\n" in plain[opening:closing]:
        indent = _indent_at(plain, last.start)
        added = f"\n{indent}{label}{_spell(value, indent, step)}"
    else:
        added = f" {label}{json.dumps(value)}"
    if "," in _without_comments(text[last.end : closing]):
        return f"{text[:end]}{added},{text[end:]}"
    return f"{text[: last.end]},{text[last.end : end]}{added}{text[end:]}"


def _spell(value: object, indent: str, step: str) -> str:
    return json.dumps(value, indent=step).replace("\n", "\n" + indent)


def _step(plain: str) -> str:
    """One level of the text's own indentation."""
    return _indent_at(plain, max(plain.find('"'), 0)) or "  "


def _indent_at(plain: str, position: int) -> str:
    line = plain.rfind("\n", 0, position) + 1
    return plain[line : _skip(_INDENT, plain, line)]


def _skip(pattern: re.Pattern[str], plain: str, position: int) -> int:
    found = pattern.match(plain, position)
    return found.end() if found else position
