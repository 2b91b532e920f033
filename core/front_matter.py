"""A page's YAML front matter: read as text and lists of text, and changed a field at a time."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from engrain.core.errors import EngrainError

Value = str | bool | int | Sequence[str] | Mapping[str, int]

_OPENING = re.compile(r"\s*+---[ \t]*+\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*+(?:\n|\Z)", re.MULTILINE)
_LINE = re.compile(r"( *+)(?:- |([A-Za-z_][\w-]*+):(?: |$)) *+(.*)")
_SCALAR = re.compile(r"""(?:"([^"\\]*+)"|'([^']*+)'|(\w(?:[^:#]|:(?! |$)|(?<! )#)*+))""")
# Not YAML, but agents write it and its meaning is clear: text with a colon, or code, and no quotes around it.
_UNQUOTED = re.compile(r"^(title|description|context|source): ++((?=`|\w[^#\n]*?: ).*)", re.MULTILINE)
_BARE = re.compile(r"[^\W\d_][\w ./()+'-]*+(?<! )|\d{4}-\d\d-\d\d|[0-9a-f]{8}(?:-[0-9a-f]{4,12}){4}")
_NOT_TEXT = ("y", "n", "yes", "no", "on", "off", "true", "false", "null")


def split(text: str) -> tuple[int, int, int]:
    """Where the front matter's content starts and ends, and where the body starts. Zeros if it has none."""
    opening = _OPENING.match(text)
    if not opening:
        return 0, 0, 0
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        raise ValueError("the front matter has no closing ---")
    return opening.end(), closing.start(), closing.end()


def parse(text: str, path: Path) -> tuple[dict[str, Any], str]:
    """The fields and the body. Field names are lower case, and every scalar is text."""
    try:
        start, end, body = split(text)
    except ValueError as error:
        raise _unreadable(path, str(error)) from None
    source = _UNQUOTED.sub(lambda found: f"{found[1]}: {_quoted(found[2].strip())}", text[start:end])
    fields = parse_plain(source)
    if fields is None:
        fields = parse_any("\n" * text.count("\n", 0, start) + source, path)
    return {name.lower(): value for name, value in fields.items()}, text[body:]


def parse_plain(source: str) -> dict[str, Any] | None:
    """Fields in the few shapes that nearly every page has, else None.

    The YAML library takes milliseconds a page, and most commands read the whole library.
    """
    fields: dict[str, Any] = {}
    parent, depth = "", None
    for line in filter(None, (line.rstrip(" ") for line in source.split("\n"))):
        found = _LINE.fullmatch(line)
        if not found or not line.isprintable() or (value := _plain_value(found[3])) is None:
            return None
        indent, name = found[1], found[2]
        if name and not indent:
            if name in fields:
                return None
            fields[name] = value
            parent, depth = ("" if found[3] else name), None
            continue
        if not parent or not found[3] or depth not in (None, indent):
            return None
        if depth is None:
            fields[parent], depth = ({} if name else []), indent
        if isinstance(fields[parent], dict) != bool(name) or (name and name in fields[parent]):
            return None
        if name:
            fields[parent][name] = value
        else:
            fields[parent].append(value)
    return fields


def _plain_value(source: str) -> str | list[str] | None:
    if source[:1] != "[" or source[-1:] != "]":
        return _plain_scalar(source) if source else ""
    parts = [part.strip(" ") for part in source[1:-1].split(",")] if source != "[]" else []
    items = [item for part in parts if (item := _plain_scalar(part)) is not None]
    return items if len(items) == len(parts) and not re.search(r"[][{}?]", source[1:-1]) else None


def _plain_scalar(source: str) -> str | None:
    found = _SCALAR.fullmatch(source)
    if not found:
        return None
    return "" if source in ("null", "Null", "NULL") else found[found.lastindex or 0]


def parse_any(source: str, path: Path) -> dict[str, Any]:
    from engrain.core.parsing import parse_yaml

    fields = _as_text(parse_yaml(source, path) or {})
    if not isinstance(fields, dict):
        raise _unreadable(path, "the front matter is not a list of `name: value` fields")
    return fields


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _as_text(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item) for item in value]
    return "" if value is None else str(value)


def _unreadable(path: Path, cause: str) -> EngrainError:
    return EngrainError(f"{path}: {cause}.", "Correct the file; it is left as it is until then.")


def with_fields(text: str, fields: Mapping[str, Value]) -> str:
    """`text` with these fields set. All other lines stay as they are, and a list keeps its style."""
    start, end, body = split(text)
    if not body:
        return with_fields(f"---\n---\n\n{text}", fields)
    block = text[start:end]
    for name, value in fields.items():
        field = rf"""^["']?{name}["']?[ \t]*+:.*\n(?:\n*+(?:[ \t]|- ).*\n)*+"""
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
