"""JSON and YAML from other programs, within limits that keep a hostile file cheap to refuse."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from engrain.core.errors import EngrainError
from engrain.core.model import Observation
from engrain.core.source import Line, Reading

MAX_ENTRY_BYTES = 1 << 20
MAX_YAML_CHARS = 4 << 20
MAX_YAML_DEPTH = 50
MAX_YAML_ALIASES = 100

# Not strict: a producer written in shell may leave control characters unescaped.
_decoder = json.JSONDecoder(strict=False)


def parse_entry(line: str) -> dict[str, Any]:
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


def read_entries(
    lines: Sequence[Line], reading: Reading, convert: Callable[[dict[str, Any]], Observation | str]
) -> None:
    """Read JSON Lines. `convert` returns an observation or the reason to ignore the entry, and raises
    ValueError for a malformed one."""
    for number, line in lines:
        try:
            result = convert(parse_entry(line.decode(errors="replace")))
        except ValueError as error:
            reading.reject(number, line, str(error))
            continue
        if isinstance(result, str):
            reading.ignore(result)
        else:
            reading.add(result)


def text_field(entry: dict[str, Any], name: str) -> str:
    """A field that should be text. Absent is empty, and a number is spelled out."""
    value = entry.get(name)
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, dict | list):
        raise ValueError(f'"{name}" must be text')
    return "" if value is None else str(value)


def list_field(entry: dict[str, Any], name: str) -> tuple[str, ...]:
    """A field that should be a list of texts, but may be a single one."""
    value = entry.get(name)
    items = value if isinstance(value, list) else [value]
    return tuple(item for item in items if isinstance(item, str) and item)


def parse_json(text: str, path: Path) -> Any:
    try:
        return _decoder.decode(text)
    except json.JSONDecodeError as error:
        raise _unreadable(path, error.lineno, f"not valid JSON ({error.msg.removesuffix(' at')})") from None
    except (RecursionError, ValueError):
        raise _unreadable(path, 1, "the JSON is nested too deeply or holds an enormous number") from None


def parse_yaml(text: str, path: Path, *, positions: bool = False) -> Any:
    """With `positions`, mappings and lists know their lines (ruamel's `lc`), at some cost in speed."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    if len(text) > MAX_YAML_CHARS:
        raise _unreadable(path, 1, f"the YAML is larger than {MAX_YAML_CHARS >> 20} MB")
    try:
        _check_yaml_limits(text, path)
        return YAML(typ="rt" if positions else "safe").load(text)
    except (YAMLError, ValueError, TypeError, ArithmeticError, LookupError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or "a value cannot be read"
        raise _unreadable(path, mark.line + 1 if mark else 1, f"not valid YAML ({problem})") from None


def _check_yaml_limits(text: str, path: Path) -> None:
    from ruamel.yaml import YAML, events

    if "*" not in text and len(text) < 2000:  # Too short to be costly, and most front matter is.
        return
    depth = aliases = 0
    open_anchors: list[str | None] = []
    holds_alias: set[str | None] = set()
    for event in YAML(typ="safe").parse(text):
        if isinstance(event, events.CollectionStartEvent):
            depth += 1
            open_anchors.append(event.anchor)
        elif isinstance(event, events.CollectionEndEvent):
            depth -= 1
            open_anchors.pop()
        elif isinstance(event, events.AliasEvent):
            # Aliases of aliases are what grows exponentially.
            holds_alias.update(open_anchors)
            aliases += MAX_YAML_ALIASES + 1 if event.anchor in holds_alias else 1
        if depth > MAX_YAML_DEPTH:
            raise _unreadable(path, event.start_mark.line + 1, "the YAML is nested too deeply")
        if aliases > MAX_YAML_ALIASES:
            raise _unreadable(path, event.start_mark.line + 1, "the YAML has too many or nested aliases")


def _unreadable(path: Path, line: int, cause: str) -> EngrainError:
    return EngrainError(f"{path}, line {line}: {cause}.", "Correct the file; it is left as it is until then.")
