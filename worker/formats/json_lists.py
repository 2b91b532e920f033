"""Entries in a list inside a JSON file that its producer rewrites whole."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from engrain.core.errors import EngrainError
from engrain.core.model import Observation
from engrain.core.parsing import parse_json
from engrain.core.source import Reading

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{},:]|[^\s"\[\]{},:]++', re.DOTALL)


def list_in(text: str, path: Path, name: str | None) -> list[Any]:
    """The list called `name`, or with None the list that is the whole file."""
    items = parse_json(text, path)
    if name is not None and isinstance(items, dict):
        items = items.get(name, None if items else [])
    if not isinstance(items, list):
        expected = "a JSON list" if name is None else f'a JSON object with the list "{name}"'
        raise EngrainError(
            f"{path}, line 1: the file is not {expected}.",
            "Correct the file; it is left as it is until then.",
        )
    return items


def read_list(
    text: str, reading: Reading, name: str | None, convert: Callable[[dict[str, Any]], Observation | str]
) -> None:
    """Like `parsing.read_entries`, for the entries of one list."""
    problems = {}
    for position, entry in enumerate(list_in(text, reading.path, name)):
        try:
            if not isinstance(entry, dict):
                raise ValueError("the entry is not a JSON object")
            result = convert(entry)
        except ValueError as error:
            problems[position] = (json.dumps(entry, sort_keys=True), str(error))
            continue
        if isinstance(result, str):
            reading.ignore(result)
        else:
            reading.add(result)
    if problems:
        line, counted = 1, 0
        for position, span in enumerate(item_spans(text, name)):
            line, counted = line + text.count("\n", counted, span.start), span.start
            if position in problems:
                reading.reject(line, *problems[position])


def item_spans(text: str, name: str | None) -> list[slice]:
    """Where each item of that list stands in `text`, which is valid JSON."""
    start = len(text) - len(text.lstrip())
    if name is not None and text[start] == "{":
        value = member_spans(text, start).get(name)
        if value is None:
            return []
        start = value.start
    return list(_values(text, start))


def member_spans(text: str, start: int) -> dict[str, slice]:
    """Where the value of each member stands, in the object that opens at `start`."""
    spans = _values(text, start)
    return {json.loads(text[name], strict=False): value for name, value in zip(spans, spans, strict=True)}


def _values(text: str, start: int) -> Iterator[slice]:
    """What lies directly inside the bracket at `start`. In an object, names and values alternate."""
    depth = opened = 0
    for token in _TOKEN.finditer(text, start + 1):
        if token[0] in "[{":
            opened = opened if depth else token.start()
            depth += 1
        elif token[0] in "]}":
            depth -= 1
            if depth < 0:
                return
            if depth == 0:
                yield slice(opened, token.end())
        elif depth == 0 and token[0] not in ",:":
            yield slice(*token.span())


def without_items(text: str, unwanted: set[int]) -> str:
    """A file that is one list, less the items at some positions. The others keep their bytes."""
    spans = item_spans(text, None)
    kept = [position for position in range(len(spans)) if position not in unwanted]
    if not unwanted:
        return text
    head, tail = text[: spans[0].start], text[spans[-1].stop :]
    if not kept:
        return head.rstrip() + tail.lstrip()
    with_commas = (text[spans[position].start : spans[position + 1].start] for position in kept[:-1])
    return head + "".join(with_commas) + text[spans[kept[-1]]] + tail
