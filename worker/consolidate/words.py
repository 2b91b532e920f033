"""Text to comparable words, in any language."""

import re

_WORD = re.compile(r"[^\W_]+")


def keywords(text: str) -> frozenset[str]:
    """Specwright's keywords: the lower-cased runs of letters and digits."""
    return frozenset(_WORD.findall(text.lower()))


def overlap(a: frozenset[str], b: frozenset[str]) -> float:
    shared = len(a & b)
    return shared / (len(a) + len(b) - shared) if shared else 0.0
