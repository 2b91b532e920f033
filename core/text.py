"""Small things done to text everywhere."""

import hashlib
import re
import unicodedata
from collections.abc import Callable
from functools import cache

_CONTROL_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b]{0,2000}(?:\x07|\x1b\\))")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

LONGEST_TITLE = 72

# For patterns that most commands never use: compiled at first use, and kept however many there are.
regex: Callable[..., re.Pattern[str]] = cache(re.compile)


def digest(text: str, length: int = 20) -> str:
    return hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=16).hexdigest()[:length]


def without_controls(text: str) -> str:
    """Drop terminal escapes, control characters and lone surrogates. Tabs and newlines stay."""
    if text.isprintable():
        return text
    return _CONTROL.sub("", _CONTROL_SEQUENCE.sub("", text))


def visible(text: str) -> str:
    """Text safe to show: what would act on a terminal, or hide from the reader, is spelled out."""
    if text.isprintable():
        return text
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(
        f"<U+{ord(char):04X}>" if char not in "\n\t" and unicodedata.category(char) in hidden else char
        for char in text
    )


def one_line(text: str) -> str:
    return " ".join(text.split())


def letters(text: str) -> str:
    """What stays the same whatever a formatter does to spaces, emphasis and escapes."""
    return "".join(filter(str.isalnum, text.casefold()))


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending at a word where there is one nearby."""
    if len(text) <= limit:
        return text
    end = limit - 1
    while end and unicodedata.combining(text[end]):
        end -= 1
    space = text.rfind(" ", max(end - 20, end // 2), end + 1)
    return text[: space if space > 0 else end].rstrip() + "…"


def plural(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun[:-1]}ies" if re.search(r"[^aeiou]y$", noun) else f"{count:,} {noun}s"


def as_read(text: str) -> str:
    """With the bytes that are not UTF-8 replaced, as a reader of its file sees them."""
    return text.encode(errors="surrogateescape").decode(errors="replace")
