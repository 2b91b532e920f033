"""Text to a sequence of weighted terms, with the small words and punctuation that shape a sentence."""

import re
from functools import lru_cache
from typing import NamedTuple

from engrain.core.vocabulary import FILLER
from engrain.core.words import spaced, stem, words
from engrain.worker.compare.thesaurus import LIGHT, thesaurus

WHOLE_NAME, PART_OF_NAME = 0.85, 0.75
BROADER = 0.5

_PLAIN_MARKS = str.maketrans({"。": ". ", "、": ", ", "—": " - ", "–": " - "})
_LETTERS = r"[A-Za-z0-9\x80-\U0010ffff]++"  # `spaced` leaves nothing else outside ASCII.
# A word, with what marks it as code; an operator; or punctuation.
_TOKEN = re.compile(
    rf"(?:(?<![\w-])(?:--?|\.{{0,2}}/|[.@]))?{_LETTERS}(?>(?:[./:@'-]|_{{1,2}}|::){_LETTERS})*+"
    r"(?:\+\+|\+\d|#|\(\))?|(?<= )[!=]==?(?![=\w])|[.,;:!?()\n|]|(?<= )-(?= )"
)
# Small words that are also keywords of a language: in backticks, or with nothing to qualify.
# A lone capital is a name too.
_KEYWORD = re.compile(
    r"(?<=`)[a-z]{2,6}(?=`)|(?<=\w )[A-HJ-Z](?=[ ,;]|\.?$)|"
    r"\b(?:any|let)(?=s?(?:[.,;!?`]|$| (?:types?|in|is|again|instead|for)\b))"
)
_CODE = re.compile(r"[./_:@(+#]|^-|[a-z][A-Z]|[A-Za-z]-?\d")
_NUMBER = re.compile(r"v?(\d[\d.:/_-]*+)(?:[a-z]{1,3})?")
_NUMBER_WORDS = {
    word: str(n)
    for n, word in enumerate(["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 2)
}
_OPAQUE = re.compile(r"(?=[a-f-]*+\d)[0-9a-f-]{7,}")


class Token(NamedTuple):
    word: str  # As written, in lower case. Empty for a part of a longer name, which is never grammar.
    term: str = ""  # Empty for filler, punctuation and numbers.
    weight: float = 0.0
    is_name: bool = False  # A tool, file, flag or identifier.
    stem: str = ""
    number: str = ""


def tokens(text: str) -> list[Token]:
    text = _KEYWORD.sub(r"\g<0>()", spaced(text.translate(_PLAIN_MARKS)))
    found = [token for written in _TOKEN.findall(text) for token in _read(written)]
    phrases = thesaurus().phrases
    at = 0
    while at < len(found) - 1:
        if starting := phrases.get(found[at].stem):
            for length in (3, 2):
                if term := starting.get(tuple(token.stem for token in found[at : at + length])):
                    found[at : at + length] = [_token("", term)]
                    break
        at += 1
    return found


def weigh(found: list[Token]) -> dict[str, float]:
    """Each term once, with the broader terms that it suggests."""
    broader = thesaurus().broader
    weights: dict[str, float] = {}
    for token in found:
        if token.term and token.weight > weights.get(token.term, 0):
            weights[token.term] = token.weight
    for term in [term for term in weights if term in broader]:
        for wider in sorted(broader[term]):  # Their order breaks ties later, so it must not vary.
            weights.setdefault(wider, BROADER * thesaurus().weight(wider))
    return weights


def _token(word: str, term: str, root: str = "", share: float = 1.0) -> Token:
    known = thesaurus()
    return Token(word, term, known.weight(term) * share, term in known.tools, root)


@lru_cache(maxsize=1 << 16)
def _read(written: str) -> tuple[Token, ...]:
    word = written.casefold().removesuffix("'s")
    if "'" in word:  # Don't is the cue dont; we're is we; l'usine is usine.
        word = word.replace("'", "") if word.endswith("n't") else _without_clitic(word)
        written = word
    if word.endswith("="):  # An operator.
        return (_token("", word),)
    if number := _NUMBER.fullmatch(word):
        return (Token(word, number=number[1]),)
    parts = words(written.removesuffix("'s"))
    if not parts or _OPAQUE.fullmatch(word) or word in ("e.g", "i.e"):
        return (Token(word),)
    if parts == [word] and not _CODE.search(word):
        return (_word(word, word),)
    if thesaurus().term(word) in thesaurus().weights or stem(word) in thesaurus().synonyms:
        return (_word(word, word),)  # TypeScript, k8s, camelCase
    if not _CODE.search(written):  # Hyphenated: the parts carry the meaning.
        return (*(_word("", part) for part in parts), Token("", "".join(parts), LIGHT))
    pieces = [_word("", part.rstrip("0123456789") or part, PART_OF_NAME) for part in parts[-6:]]
    if len(parts) == 1 and parts[0].isalpha():  # --force, .env, print()
        return (_token("", thesaurus().term(parts[0]), stem(parts[0])),)
    return (Token(word, "".join(parts), WHOLE_NAME, is_name=True), *pieces)


def _without_clitic(word: str) -> str:
    first, rest = word.split("'", 1)
    return rest if len(first) == 1 and len(rest) > 2 else first


def _word(word: str, plain: str, share: float = 1.0) -> Token:
    if plain.isdigit() or plain in _NUMBER_WORDS:
        return Token(word, number=_NUMBER_WORDS.get(plain, plain))
    if plain in FILLER or (len(plain) == 1 and plain.isascii()):
        return Token(word, stem=stem(plain))
    return _token(word, thesaurus().term(plain), stem(plain), share)
