"""Codex's models may call their tools from JavaScript. Older threads keep only the script and its output."""

import json
import re
from typing import Any, NamedTuple

_STRING = r"""(?:"(?>[^"\\\n]|\\.)*+"|'(?>[^'\\\n]|\\.)*+'|`(?>[^`\\]|\\.)*+`)"""
_VALUE = rf"(?:String\.raw)?{_STRING}|[\w$]++"
# Strings and comments are matched too, so that nothing inside one is taken for code.
_CALL = re.compile(rf"{_STRING}|//[^\n]*+|\btools\.(\w++)\s*+\(", re.S)
_CONSTANT = re.compile(rf"\b(?:const|let|var)\s++([\w$]++)\s*+=\s*+({_VALUE})[ \t]*+(?:[;\n]|$)", re.S)
_FIELD = re.compile(
    rf"""(?<=[{{,])\s*+["']?(\w++)["']?\s*+(?::\s*+({_VALUE})\s*+)?(?=[,}}])|{_STRING}|([()])""", re.S
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_HEADER = re.compile(r"Script (?:running with cell ID (\S++)|\w++)\n(?:Wall time.*\n)?Output:\n?")
_STATUS = re.compile(
    r"(?m)^(?:Process exited with code|Exit code:) (-?\d+)$|^Process running with session ID (\d+)$"
)
_THROWN = "Script error:\n"
_MOST_CALLS = 20


class Result(NamedTuple):
    output: str
    status: int | None = None  # A script mostly prints the output alone.
    process: str = ""  # Set while the command is still running.


def calls_in(script: str) -> list[tuple[str, dict[str, str]]]:
    """Each tool that the script calls, with those of its arguments that are written out and not computed."""
    constants = {found[1]: found[2] for found in _CONSTANT.finditer(script)}
    calls = [found for found in _CALL.finditer(script) if found[1]][:_MOST_CALLS]
    return [(call[1], _arguments(script, call.end(), constants)) for call in calls]


def printed(output: str | list[dict[str, str]]) -> tuple[str, list[Result]]:
    """The cell in which the script goes on, if it does, and each thing that it printed."""
    first, *others = (
        [output] if isinstance(output, str) else [part.get("text", "") for part in output] or [""]
    )
    header = _HEADER.match(first)
    rest = first[header.end() :] if header else first
    texts = [rest, *others] if rest else others
    return (header and header[1]) or "", [result for text in texts for result in _results(text)]


def result_in(text: str) -> Result | None:
    """What a shell tool answered, if `text` is that, with its status."""
    head, _, output = text.partition("\nOutput:")
    status = _STATUS.search(head)
    if not status:
        return None
    return Result(output, None, status[2]) if status[2] else Result(output, int(status[1]))


def _arguments(script: str, start: int, constants: dict[str, str]) -> dict[str, str]:
    arguments, depth = {}, 1
    for found in _FIELD.finditer(script, start):
        depth += (found[3] == "(") - (found[3] == ")")
        if not depth:
            break
        written = found[2] or found[1] or ""
        if found[1] and depth == 1 and (value := _literal(constants.get(written, written))):
            arguments[found[1]] = value
    return arguments


def _literal(written: str) -> str:
    if written.startswith("String.raw`"):
        return written[len("String.raw`") : -1]
    if written[:1] not in ('"', "'", "`"):
        return written if written.isdecimal() else ""
    if written[0] == "`" and re.search(r"(?<!\\)\$\{", written):
        return ""
    text = _ESCAPE.sub(
        lambda m: chr(int(m[1][1:], 16)) if m[1][1:] else _ESCAPED.get(m[1], m[1]), written[1:-1]
    )
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _results(text: str) -> list[Result]:
    try:
        value: Any = json.loads(text) if text[:1] in ("{", "[") else None
    except ValueError:
        value = None
    items = value if isinstance(value, list) else [value]
    if items and all(isinstance(one, dict) and isinstance(one.get("output"), str) for one in items):
        return [
            Result(one["output"], one.get("exit_code"), str(one.get("session_id") or "")) for one in items
        ]
    said = text.removeprefix(_THROWN)
    if "\nOutput:" in said[:300] and (result := result_in(said)):
        return [result]
    return [Result(said, None if said == text else 1)]
