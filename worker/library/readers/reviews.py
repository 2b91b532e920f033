"""Review threads: GitHub's and GitLab's JSON, or pasted text. Who said what is not kept."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from engrain.core import markdown
from engrain.core.errors import EngrainError
from engrain.core.files import with_plain_ends
from engrain.worker.formats.pwrl.passage import Document, Genre, MaterialReader, Passage, joined, labelled
from engrain.worker.library.readers.code import language_of

_PLACE = re.compile(
    r"[`*(]{0,3}([\w./-]{1,200}\.[A-Za-z]\w{0,9})`?(?::|,? line |#L)\d{1,7}(?:[:-]\d++)?[`*)]{0,3}"
    r"\s*+[:—–-]?\s*+"
)
_SPEAKER = re.compile(
    r"\**+(?:@[\w-]{1,39}\**+(?: (?:commented|wrote|said|replied)[^:\n]{0,40}:?| \([^)]{1,40}\):?|:)"
    r"|(?:[A-Za-z][\w.-]{0,30}(?: [A-Z][\w.-]{0,30}| \d)?)(?: \([^)]{1,40}\))?\**+:)\**+(?:\s++|$)"
)
_ITEM = re.compile(r"(?:[-*+]|\d{1,3}[.)]|#{1,6}) ++")
_WEIGHT = re.compile(
    r"\W{0,3}(?:nit|minor|major|blocker|blocking|suggestion|p[0-3])(?:\**+[:\]]\**+|\*\*) ++", re.IGNORECASE
)
_FOLDED = re.compile(r"<!--[^<>]{0,2000}?-->|<details>(?s:.*)")  # What bots add below a comment.
# The line above a comment on GitHub's pages, and the fields that `gh pr view --comments` prints.
_BYLINE = re.compile(r"@?([\w\[\]-]{1,45})(?: (?:commented|reviewed|left a comment)\b.{0,40}| [·•] .{1,50})$")
_FIELD = re.compile(r"(?:association|edited|status):\t.*|--$")
_HUNK_LINES = 6


@dataclass
class _Thread:
    origin: str
    comments: list[str] = field(default_factory=list)
    file: str = ""
    hunk: str = ""


def json_values(document: Document) -> list[Any] | None:
    """The JSON values in a document, one after another as paged output has them. None if it is prose."""
    text = document.text.strip()
    if not re.match(r'\{\s*+["}]|\[\s*+[{\]]', text):
        return None
    values, position, decoder = [], 0, json.JSONDecoder(strict=False)
    try:
        while position < len(text):
            value, position = decoder.raw_decode(text, position)
            values.append(value)
            while text[position : position + 1].isspace():
                position += 1
    except (ValueError, RecursionError) as error:
        line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise EngrainError(f"{document.name}{line}: not valid JSON.", "Export it again.") from None
    return values


def _read(document: Document) -> Iterator[Passage]:
    values = json_values(document)
    threads = _pasted(document) if values is None else _exported(values, document.name)
    for thread, following in zip_longest(threads, threads[1:]):
        text = joined(*map(_bare, thread.comments))
        if hunk := re.match(r"```\w*+\n((?>(?!```).*\n)*+)```\s++(?=\S)", text):  # Pasted above its comment.
            thread.hunk, text = hunk[1], text[hunk.end() :]
        may_reply = values is None and following and not following.file  # Pasted text shows no threads.
        yield Passage(
            thread.origin,
            text,
            Genre.REMARK,
            code="\n".join(thread.hunk.rstrip().split("\n")[-_HUNK_LINES:]),
            language="diff",
            files=[thread.file] if thread.file else [],
            tags=[language_of(thread.file)],
            sequel=_bare(following.comments[0]) if may_reply else "",
        )


def _bare(comment: str) -> str:
    """Without quotations, names, and what bots and conventions add."""
    text = _FOLDED.sub("", with_plain_ends(comment)).replace("```suggestion", "```")
    text = re.sub(r"^>.*\n?|(?<![\w`])@[\w-]{1,39}[,:]? (?=\w)", "", text, flags=re.MULTILINE).strip()
    return text[weight.end() :] if (weight := _WEIGHT.match(text)) else text


def _exported(values: list[Any], name: str) -> list[_Thread]:
    threads: dict[str, _Thread] = {}
    for number, (comment, group) in enumerate(_comments(values, None)):
        position = comment["position"] if isinstance(comment.get("position"), dict) else {}
        file = str(comment.get("path") or position.get("new_path") or "")
        line = comment.get("line") or comment.get("original_line") or position.get("new_line")
        place = f"review of {file}:{line}" if file and line else name
        origin = str(comment.get("html_url") or comment.get("url") or place)
        key = str(comment.get("in_reply_to_id") or group or comment.get("id") or f"#{number}")
        hunk = str(comment.get("diff_hunk") or comment.get("diffHunk") or "")
        threads.setdefault(key, _Thread(origin, [], file, hunk)).comments.append(comment["body"])
    return list(threads.values())


def _comments(value: Any, group: str | None, depth: int = 0) -> Iterator[tuple[dict[str, Any], str | None]]:
    """Each object with a body, and the thread that holds it where the format nests them."""
    if isinstance(value, dict):
        if isinstance(value.get("body"), str) and not value.get("system") and "title" not in value:
            yield value, group
        group = f"thread {id(value)}" if "notes" in value or "isResolved" in value else group
        value = list(value.values())
    if isinstance(value, list) and depth < 12:
        for item in value:
            yield from _comments(item, group, depth + 1)


def _pasted(document: Document) -> list[_Thread]:
    """A comment starts at a speaker, a list item, a heading or a place in a file, or else at a paragraph."""
    lines = [_with_speaker(line) for line in document.text.split("\n")]
    prose = dict(markdown.prose(lines))
    threads: list[_Thread] = []
    after_gap = True
    for number, raw in enumerate(lines):
        line = prose.get(number)
        if line is None or not line or labelled(line)[1]:
            if threads:
                threads[-1].comments[-1] += f"\n{raw}"
            after_gap = line == ""
            continue
        item = _ITEM.match(line)
        line = line[item.end() :] if item else line
        weight = _WEIGHT.match(line)
        line = line[weight.end() :] if weight else line
        place = _PLACE.match(line)
        speaker = None if place or weight else _SPEAKER.match(line)
        line = line[speaker.end() :] if speaker else line
        place = place or _PLACE.match(line)
        is_heading = bool(item) and raw.startswith("#")
        file = place[1] if place else ""
        line = "" if is_heading else line[place.end() :] if place else line
        so_far = threads[-1].comments[-1].strip() if threads else "none"
        waiting = not so_far or (so_far.startswith("```") and so_far.endswith("```"))
        if not threads or item or place or (not waiting and (speaker or after_gap)):
            threads.append(_Thread(f"{document.name}:{number + 1}", [line], file))
        else:
            threads[-1].comments[-1] += f"\n{line}"
        after_gap = False
    return [thread for thread in threads if any(comment.strip() for comment in thread.comments)]


def _with_speaker(line: str) -> str:
    """A line of a comment's header as "@name:", or as nothing."""
    if named := _BYLINE.match(line) or re.match(r"author:\t(\S++)", line):
        return f"@{named[1].removesuffix('[bot]')}:"
    return "" if _FIELD.match(line) else line


READER = MaterialReader(
    _read,
    takes=lambda name: name.lower().endswith((".json", ".jsonl", ".md", ".txt")),
    wanted="review comments and their code",
    folders=("docs/reviews", "reviews"),
)
