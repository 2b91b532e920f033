"""The terms of a text: its words' stems, its identifiers, and the topics and stacks that they point to."""

from engrain.core.vocabulary import COMMON, CUE, FILLER, PHRASE_OPENERS, STACK, TOPIC, Meaning, meanings
from engrain.core.words import at_humps, chunks, is_unspaced, pieces, stem

# How much it says when a task and a rule share a word, before anything is known of the other rules.
NAME = 0.9  # An identifier, or a word that the vocabulary knows to be technical.
ORDINARY = 0.7
BROAD = 0.5  # A language's name, or two characters of a script without spaces, which may not be a word.
EVERYDAY = 0.25
# How surely one word shows its topic. Several add up.
SURE, HINT = 0.85, 0.55
_LONGEST_NAME = 60
# Names that would pass for filler.
_LANGUAGES = {"Go": "golang", ".go": "golang", ".c": "cpp", ".h": "cpp", ".cc": "cpp"}


class Terms:
    def __init__(self, text: str) -> None:
        self.weights: dict[str, float] = {}
        self.written: dict[str, str] = {}  # The chunk or phrase that each term came from.
        self.words: list[str] = []
        self._chunks: list[str] = []  # For each word, the chunk that it is part of.
        for chunk in chunks(text):
            self._split(chunk)
        self.stems = [stem(word) for word in self.words]
        self._counted: set[tuple[str, str]] = set()
        phrase_end = 0
        for at, word in enumerate(self.words):
            known = self._meanings_at(at)
            weight = _weight(word, known)
            phrases = [meaning for meaning in known if meaning.rest]
            for meaning in phrases or (known if at >= phrase_end else ()):
                self._add_meaning(meaning, at)
            phrase_end = max([phrase_end, *(at + 1 + len(phrase.rest) for phrase in phrases)])
            self._add(self.stems[at], min(weight, BROAD) if at < phrase_end else weight, self._chunks[at])
        self.length, self.stacks = length(self.weights), stacks(self.weights)

    def _split(self, chunk: str) -> None:
        found = []
        for piece in pieces(chunk):
            humps = at_humps(piece)
            is_one_name = len(humps) > 1 and meanings(stem(piece.lower()))  # GraphQL
            found += [piece.lower()] if is_one_name else humps
        # "Go ahead" and "Go tests" look alike, so an opening "Go" is left to the vocabulary's phrases.
        ending = chunk[chunk.rfind(".") :] if "." in chunk else chunk if self.words else ""
        if language := _LANGUAGES.get(ending):
            found[-1] = language
        self.words += found
        self._chunks += [chunk] * len(found)
        name = "".join(filter(str.isalnum, chunk.rpartition("/")[2].lower()))
        if len(found) > 1 and name not in found and 3 < len(name) <= _LONGEST_NAME and not name.isdigit():
            self._add(stem(name), NAME, chunk)

    def _meanings_at(self, at: int) -> list[Meaning]:
        word = self.words[at]
        ignored = _is_ignored(word)
        if ignored and word not in PHRASE_OPENERS:
            return []
        return [
            meaning
            for meaning in meanings(self.stems[at])
            if (meaning.rest or not ignored)
            and self.stems[at + 1 : at + 1 + len(meaning.rest)] == meaning.rest
        ]

    def _add_meaning(self, meaning: Meaning, at: int) -> None:
        if meaning.label == COMMON or (meaning.label, self.stems[at]) in self._counted:
            return
        self._counted.add((meaning.label, self.stems[at]))
        before, sureness = self.weights.get(meaning.label, 0), HINT if meaning.is_hint else SURE
        if sureness > before:
            self.written[meaning.label] = " ".join(
                dict.fromkeys(self._chunks[at : at + 1 + len(meaning.rest)])
            )
        self.weights[meaning.label] = before + (1 - before) * sureness

    def _add(self, term: str, weight: float, written: str) -> None:
        if weight > self.weights.get(term, 0):
            self.weights[term], self.written[term] = weight, written


def is_word(term: str) -> bool:
    return term[0] not in (TOPIC, STACK, CUE)


def length(terms: dict[str, float]) -> float:
    """In words, by their weights."""
    return sum(weight for term, weight in terms.items() if is_word(term))


def stacks(terms: dict[str, float]) -> set[str]:
    """The languages and platforms that a text is clearly about."""
    return {term for term, weight in terms.items() if term[0] == STACK and weight >= SURE}


def _is_ignored(word: str) -> bool:
    if word.isdigit():
        return not 2 < len(word) < 6  # Those may be a status or a port.
    return word in FILLER or (len(word) == 1 and word.isascii())


def _weight(word: str, known: list[Meaning]) -> float:
    if _is_ignored(word):
        return 0.0
    alone = [meaning for meaning in known if not meaning.rest]
    if word.isdigit() or len(word) == 1 or any(meaning.label == COMMON for meaning in alone):
        return EVERYDAY
    if any(meaning.label[0] == TOPIC and not meaning.is_hint for meaning in alone):
        return NAME
    is_broad = any(meaning.label[0] == STACK for meaning in alone) or (
        not word.isascii() and is_unspaced(word)
    )
    return BROAD if is_broad else ORDINARY
