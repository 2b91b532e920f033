"""Specwright's rule for when two texts are alike. It counts words as that tool does, not as words.py does."""

import re
from collections.abc import Collection

KEYWORD_OVERLAP = 0.6  # Texts that share more than this are alike by Specwright's rule.

_KEYWORD = re.compile(r"[^\W_]+")


def keywords(text: str) -> frozenset[str]:
    """Specwright's keywords: the lower-cased runs of letters and digits."""
    return frozenset(_KEYWORD.findall(text.lower()))


def overlap(a: frozenset[str], b: Collection[str]) -> float:
    """The share of their keywords that two texts have in common (Jaccard)."""
    shared = len(a.intersection(b))
    return shared / (len(a) + len(b) - shared) if shared else 0.0
