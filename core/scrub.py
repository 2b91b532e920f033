"""What every observation goes through before it is stored: no secrets, no whole prompts."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from engrain.core.faults import fault_at, names_a_fault
from engrain.core.model import Observation
from engrain.core.redact import REDACTED, redact
from engrain.core.text import clip, digest, one_line, without_controls

_COMMAND_CHARS = 2000
_LABEL_CHARS = 500
_MOST_OCCURRENCES = 1_000_000
_ESCAPE = re.compile(r'\\(["\\/nt]|u[0-9a-fA-F]{4})')
_WORD = re.compile(r"[A-Za-z0-9]{6,}")


def safe(text: str) -> str:
    # Escapes go first, since colour codes inside a secret would hide it from redaction.
    return redact(without_controls(text))


def safe_line(text: str) -> str:
    # Redacted first: where a line ends is a sign of where a secret does.
    return one_line(safe(text))


def redact_lines(lines: Sequence[str]) -> list[str]:
    """Lines of a JSON or YAML file as they stand, where escapes and wrapping may disguise a secret."""
    plain = _ESCAPE.sub(_unescaped, "\n".join(lines))
    secrets: set[str] = set()
    for reading in (plain, one_line(plain)):
        secrets.update(Counter(_WORD.findall(reading)) - Counter(_WORD.findall(redact(reading))))
    hidden = [redact(line) for line in lines]
    for secret in sorted(secrets, key=len, reverse=True):
        hidden = [line.replace(secret, REDACTED) for line in hidden]
    return hidden


def diff_sides(diff: str) -> list[dict[int, str]]:
    """The old file's lines and the new one's, without their margin, by their place in `diff`."""
    lines = list(enumerate(diff.split("\n")))
    return [
        {n: line[line.startswith((sign, " ")) :] for n, line in lines if not line.startswith((other, "\\"))}
        for sign, other in ("-+", "+-")
    ]


def redact_diff(diff: str) -> str:
    """Each side as its own file would be: in a diff, the old value stands between a name and the new one."""
    lines = diff.split("\n")
    hidden: dict[int, str] = {}
    for side in diff_sides(diff):
        redacted = redact("\n".join(side.values()), keep_lines=True).split("\n")
        for (n, was), now in zip(side.items(), redacted, strict=False):  # A side may have no line.
            if now != was:
                margin = lines[n].removesuffix(was)
                # The sides may each find another secret in a line that they share.
                hidden[n] = margin + (now if hidden.get(n) in (None, margin + now) else REDACTED)
    return "\n".join(hidden.get(n, line) for n, line in enumerate(lines))


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else {"n": "\n", "t": "\t"}.get(code, code)


def scrub(observation: Observation, excerpt_chars: int) -> None:
    o = observation
    if o.text:
        o.text = clip(safe(o.text), excerpt_chars) if o.voice.is_prompt else safe(o.text)
    if o.command:
        o.command = clip(safe(o.command), _COMMAND_CHARS)
    if o.error:
        o.error = error_excerpt(safe(o.error), excerpt_chars)
    if o.resolution:
        o.resolution = safe(o.resolution)
    if o.context:
        o.context = clip(safe(o.context), excerpt_chars) if o.voice.is_prompt else safe(o.context)
    if o.files:
        o.files = tuple(clip(safe(file), _LABEL_CHARS) for file in o.files)
    if o.extra:
        o.extra = safe_json(o.extra)
    o.category, o.topic = o.category and label(o.category), o.topic and label(o.topic)
    o.session, o.source_id = o.session and label(o.session), o.source_id and label(o.source_id)
    if o.count != 1:
        o.count = min(max(o.count, 1), _MOST_OCCURRENCES)


@lru_cache(maxsize=256)
def label(text: str) -> str:
    """An id or a name as it is, or a hash of it if it looks secret: different ones must stay different."""
    return text if len(text) <= _LABEL_CHARS and safe(text) == text else digest(text)


def error_excerpt(output: str, limit: int) -> str:
    """The part of a tool's output that says what went wrong. In a traceback that is the end."""
    if len(output) <= limit:
        return output
    lines = [line.strip() for line in output.split("\n") if line.strip()]
    unindented = {line.strip() for line in output.split("\n") if not line[:1].isspace()}
    faults = [number for number, line in enumerate(lines) if names_a_fault(line)]
    faults = [number for number in faults if lines[number] in unindented] or faults or [0]
    start = faults[-1] if "Traceback (most recent call last)" in output else faults[0]
    excerpt = "\n".join(lines[start : start + 10])
    if (at := fault_at(excerpt)) > limit // 2 and len(excerpt) > limit:
        excerpt = "…" + excerpt[at - limit // 2 :]
    return clip(excerpt, limit)


def safe_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {safe(str(key)): safe_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [safe_json(item) for item in value]
    return safe(value) if isinstance(value, str) else value
