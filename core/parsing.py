"""JSON and YAML from other programs, within limits that keep a hostile file cheap to refuse."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from engrain.core.errors import unreadable
from engrain.core.model import Observation
from engrain.core.source import Line, Reading

MAX_ENTRY_BYTES = 1 << 20
MAX_YAML_CHARS = 4 << 20
MAX_YAML_DEPTH = 50
MAX_YAML_ALIASES = 100

Entry = dict[str, Any]
# Gives an entry's observation or the reason to ignore it, and raises ValueError for a malformed one.
Convert = Callable[[Entry], Observation | str]

# Not strict: a producer written in shell may leave control characters unescaped.
_decoder = json.JSONDecoder(strict=False)


def parse_entry(line: str) -> Entry:
    """One line of a JSON Lines file. ValueError says what is wrong with it."""
    line = line.strip()
    if len(line) > MAX_ENTRY_BYTES:
        raise ValueError(f"the line is longer than {MAX_ENTRY_BYTES >> 20} MB")
    try:
        entry, end = _decoder.raw_decode(line)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        ) from None
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None
    if end < len(line):
        raise ValueError(f"text follows the JSON value at column {end + 1}; write one object a line")
    if not isinstance(entry, dict):
        raise ValueError("not a JSON object; write one object a line")
    return entry


def read_entries(convert: Convert, lines: Sequence[Line], reading: Reading) -> None:
    """Read JSON Lines."""
    for number, line in lines:
        try:
            reading.take(convert(parse_entry(line.decode(errors="replace"))))
        except ValueError as error:
            reading.reject(number, line, str(error))


def text_field(entry: Entry, name: str) -> str:
    """A field that should be text. Absent is empty, and a number is spelled out."""
    value = entry.get(name)
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict | list):
        raise ValueError(f'"{name}" must be text')
    return "" if value is None else str(value)


def list_field(entry: Entry, name: str) -> tuple[str, ...]:
    """A field that should be a list of texts, but may be a single one."""
    value = entry.get(name)
    items = value if isinstance(value, list) else [value]
    return tuple(item for item in items if isinstance(item, str) and item)


def parse_json(text: str, path: Path) -> Any:
    try:
        return _decoder.decode(text)
    except json.JSONDecodeError as error:
        raise unreadable(path, error.lineno, f"not valid JSON ({error.msg.removesuffix(' at')})") from None
    except (RecursionError, ValueError):
        raise unreadable(path, 1, "the JSON is nested too deeply or holds an enormous number") from None


def parse_yaml(text: str, path: Path, *, positions: bool = False) -> Any:
    """YAML that engrain also edits. With `positions`, mappings and lists know their lines, at some cost."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    return _within_limits(
        text, path, YAML(typ="safe").parse, YAML(typ="rt" if positions else "safe").load, YAMLError
    )


def parse_yaml_texts(text: str, path: Path) -> Any:
    """YAML in which every scalar is text, read many times faster."""
    import yaml

    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    events, load = partial(yaml.parse, Loader=loader), partial(yaml.compose, Loader=loader)
    return _within_limits(text, path, events, lambda text: _texts(load(text)), yaml.YAMLError)


def _texts(node: Any) -> Any:
    """The values of composed YAML. The library's own constructor adds a third to the time of reading."""
    if node is None:
        return None
    if node.id == "mapping":
        return {_texts(name): _texts(value) for name, value in node.value}
    return node.value if node.id == "scalar" else list(map(_texts, node.value))


def _within_limits(
    text: str, path: Path, events: Callable[[str], Any], load: Callable[[str], Any], invalid: type[Exception]
) -> Any:
    if len(text) > MAX_YAML_CHARS:
        raise unreadable(path, 1, f"the YAML is larger than {MAX_YAML_CHARS >> 20} MB")
    try:
        if "*" in text or len(text) >= 2000:  # Else too short to be costly, and most front matter is.
            _check_nesting(events(text), path)
        return load(text)
    except (invalid, ValueError, TypeError, ArithmeticError, LookupError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "a value cannot be read"
        raise unreadable(path, mark.line + 1 if mark else 1, f"not valid YAML ({problem})") from None


def _check_nesting(events: Iterable[Any], path: Path) -> None:
    aliases = 0
    open_anchors: list[str | None] = []
    holds_alias: set[str | None] = set()
    for event in events:
        match type(event).__name__:  # Both libraries name their events alike.
            case "MappingStartEvent" | "SequenceStartEvent":
                open_anchors.append(event.anchor)
            case "MappingEndEvent" | "SequenceEndEvent":
                open_anchors.pop()
            case "AliasEvent":  # Aliases of aliases are what grows exponentially.
                holds_alias.update(open_anchors)
                aliases += MAX_YAML_ALIASES + 1 if event.anchor in holds_alias else 1
        if len(open_anchors) > MAX_YAML_DEPTH:
            raise unreadable(path, event.start_mark.line + 1, "the YAML is nested too deeply")
        if aliases > MAX_YAML_ALIASES:
            raise unreadable(path, event.start_mark.line + 1, "the YAML has too many or nested aliases")
