"""Text to words and stems, in any script."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import TypeVar

Word = TypeVar("Word")
KEYWORD_OVERLAP = 0.6  # Texts that share more than this are alike by Specwright's rule.

# Scripts written without spaces between words (and Korean, whose particles cling to them).
UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Indic vowel signs are not letters to `re`, yet they sit inside words.
LETTER = rf"(?:[^\W_{UNSPACED}]|[\u0900-\u0963\u0970-\u0dff])"

_KEYWORD = re.compile(r"[^\W_]+")
_WORD = re.compile(rf"{LETTER}++|[{UNSPACED}]++")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]").match
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_LATIN_ACCENT = re.compile(r"(?<=[A-Za-z])[\u0300-\u036f]+")
_HIRAGANA = re.compile(r"[\u3040-\u309f]+")


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# In software these do not mean what the shorter words with their stems do.
_OWN_STEM = word_set(
    "accessibility container customer executable follower invalidate locale localization localize localized "
    "optional plotly production relative restful sequelize setting staging stateful synchronous "
    "synchronously tracing validate validated validating validation validator"
)


def keywords(text: str) -> frozenset[str]:
    """Specwright's keywords: the lower-cased runs of letters and digits."""
    return frozenset(_KEYWORD.findall(text.lower()))


def overlap(a: frozenset[Word], b: Collection[Word]) -> float:
    """The share of their keywords that two texts have in common (Jaccard)."""
    shared = len(a.intersection(b))
    return shared / (len(a) + len(b) - shared) if shared else 0.0


def fold(text: str) -> str:
    """Without accents, full-width forms and curly apostrophes. Case is kept."""
    if text.isascii():
        return text
    plain = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text.replace("’", "'")))
    return unicodedata.normalize("NFC", plain)


def words(text: str) -> list[str]:
    """Lower-cased words. Identifiers come apart at humps; unspaced scripts become character pairs."""
    found: list[str] = []
    for word in _WORD.findall(_HUMP.sub(" ", fold(text))):
        found += _pairs(word) if _IS_UNSPACED(word) else [word.casefold()]
    return found


def _pairs(run: str) -> list[str]:
    # Hiragana mostly spells grammar, so it only separates, unless there is nothing else.
    pieces = _HIRAGANA.sub(" ", run).split() or [run]
    return [piece[at : at + 2] for piece in pieces for at in range(max(len(piece) - 1, 1))]


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """What the forms of a lower-cased word share: Snowball for English, else its first letters."""
    if not word.isalpha() or len(word) > 30:
        return word
    for form in (word, word.removesuffix("s")):
        if form in _OWN_STEM:
            return form
    if not word.isascii():
        return word[:5]
    from snowballstemmer.english_stemmer import EnglishStemmer  # type: ignore[import-untyped]

    return str(EnglishStemmer().stemWord(word))  # A stemmer has state, so threads cannot share one.
