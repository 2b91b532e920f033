"""A page's YAML front matter: read as text and lists of text, and changed a field at a time."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from engrain.core.errors import EngrainError, unreadable
from engrain.core.parsing import parse_yaml_texts

Value = str | bool | int | Sequence[str] | Mapping[str, int]

_OPENING = re.compile(r"\s*+---[ \t]*+\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*+(?:\n|\Z)", re.MULTILINE)
# Not YAML, but agents write it and its meaning is clear: text with a colon, or code, and no quotes around it.
_UNQUOTED = re.compile(r"^(title|description|context|source): ++((?=`|\w[^#\n]*?: ).*)", re.MULTILINE)
_FIELD = re.compile(r"^([\w-]++):(.*+(?>\n[ \t-].*+)*+)", re.MULTILINE)
_NULL = ("null", "Null", "NULL", "~")
_BARE = re.compile(r"[^\W\d_][\w ./()+'-]*+(?<! )|\d{4}-\d\d-\d\d|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}")
_NOT_TEXT = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")


def split(text: str) -> tuple[int, int, int]:
    """Where the front matter's content starts and ends, and where the body starts. Zeros if it has none."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    return (opening.end(), closing.start(), closing.end()) if opening and closing else (0, 0, 0)


def parse(text: str, path: Path) -> tuple[dict[str, Any], str]:
    """The fields and the body. Field names are lower case, and every scalar is text."""
    start, end, body = split(text)
    if not body:
        if _OPENING.match(text):
            raise unreadable(path, 1, "the front matter has no closing ---")
        return {}, text
    source = _UNQUOTED.sub(lambda found: f"{found[1]}: {_quoted(found[2].strip())}", text[start:end])
    fields = parse_yaml_texts("\n" * text.count("\n", 0, start) + source, path) or {}
    if not isinstance(fields, dict):
        raise unreadable(path, 1, "the front matter is not a list of `name: value` fields")
    return {name.lower(): "" if value in _NULL else value for name, value in fields.items()}, text[body:]


def texts(text: str) -> dict[str, str]:
    """Each field as one text. Agents forgive what is not YAML, such as `globs: *.ts`, so people write it."""
    try:
        fields = parse(text, Path())[0]
    except EngrainError:
        start, end, _ = split(text)
        return {name.lower(): value.strip() for name, value in _FIELD.findall(text[start:end])}
    return {
        name: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in fields.items()
    }


def with_fields(text: str, fields: Mapping[str, Value]) -> str:
    """`text` with these fields set. All other lines stay as they are, and a list keeps its style."""
    start, end, body = split(text)
    if not body:
        return with_fields(f"---\n---\n\n{text}", fields)
    block = text[start:end]
    for name, value in fields.items():
        field = rf"""^["']?{name}["']?[ \t]*+:.*\n(?>\n*+(?:[ \t]|- ).*\n)*+"""
        old = re.search(field, block, re.MULTILINE | re.IGNORECASE)
        bullet = re.search(r"\n( *+- )", old[0]) if old else None
        new = _field(name, value, bullet[1] if bullet else "")
        block = block[: old.start()] + new + block[old.end() :] if old else block + new
    return text[:start] + block + text[end:]


def _field(name: str, value: Value, bullet: str) -> str:
    if isinstance(value, bool | int):
        return f"{name}: {str(value).lower()}\n"
    if isinstance(value, str):
        return f"{name}: {_quoted(value)}\n"
    if isinstance(value, Mapping):
        return f"{name}:\n" + "".join(f"  {key}: {item}\n" for key, item in value.items())
    items = [_quoted(item) for item in value]
    if bullet or sum(map(len, items)) > 80:
        return f"{name}:\n" + "".join(f"{bullet or '  - '}{item}\n" for item in items)
    return f"{name}: [{', '.join(items)}]\n"


def _quoted(text: str) -> str:
    if _BARE.fullmatch(text) and text.lower() not in _NOT_TEXT:
        return text
    if '"' in text and "'" not in text and text.isprintable():
        return f"'{text}'"
    return json.dumps(text, ensure_ascii=not text.isprintable())
