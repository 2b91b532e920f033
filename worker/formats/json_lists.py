"""Entries in a list inside a JSON file that its producer rewrites whole."""

import json
from pathlib import Path
from typing import Any

from engrain.core.errors import unreadable
from engrain.core.parsing import Convert, parse_json
from engrain.core.source import Reading
from engrain.worker.agents.json_text import members_of


def list_in(text: str, path: Path, name: str | None) -> list[Any]:
    """The list called `name`, or with None the list that is the whole file."""
    items = parse_json(text, path)
    if name is not None and isinstance(items, dict):
        items = items.get(name, None if items else [])
    if not isinstance(items, list):
        expected = "a JSON list" if name is None else f'a JSON object with the list "{name}"'
        raise unreadable(path, 1, f"the file is not {expected}")
    return items


def read_list(text: str, reading: Reading, name: str | None, convert: Convert) -> None:
    """Like `parsing.read_entries`, for the entries of one list."""
    problems = {}
    for position, entry in enumerate(list_in(text, reading.path, name)):
        try:
            if not isinstance(entry, dict):
                raise ValueError("the entry is not a JSON object")
            reading.take(convert(entry))
        except ValueError as error:
            problems[position] = (json.dumps(entry, sort_keys=True), str(error))
    if problems:
        line, counted = 1, 0
        for position, span in enumerate(_item_spans(text, name)):
            line, counted = line + text.count("\n", counted, span.start), span.start
            if position in problems:
                reading.reject(line, *problems[position])


def _item_spans(text: str, name: str | None) -> list[slice]:
    """Where each item of that list stands in `text`, which is valid JSON."""
    start = len(text) - len(text.lstrip())
    if name is not None and text[start] == "{":
        start = {member.key: member.value_start for member in members_of(text, start)[0]}[name]
    return [slice(item.start, item.end) for item in members_of(text, start)[0]]


def without_items(text: str, unwanted: set[int]) -> str:
    """A file that is one list, less the items at some positions. The others keep their bytes."""
    spans = _item_spans(text, None)
    kept = [position for position in range(len(spans)) if position not in unwanted]
    if not unwanted:
        return text
    head, tail = text[: spans[0].start], text[spans[-1].stop :]
    if not kept:
        return head.rstrip() + tail.lstrip()
    with_commas = (text[spans[position].start : spans[position + 1].start] for position in kept[:-1])
    return head + "".join(with_commas) + text[spans[kept[-1]]] + tail
