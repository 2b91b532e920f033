"""The terms of a text: its words' stems, its identifiers, and the topics and stacks that they point to."""

from engrain.worker.recall.vocabulary import COMMON, FILLER, STACK, TOPIC, meanings
from engrain.worker.recall.words import is_unspaced, stem, words

# How much it says when a task and a rule share a term, before anything is known of the other rules.
NAME = 1.0  # An identifier, or a word that the vocabulary knows to be technical.
ORDINARY = 0.7
PAIR = 0.5  # Two characters of a script without spaces, which may or may not be a word.
EVERYDAY = 0.25
HINT = 0.6  # Of a topic that a word only suggests.


class Terms:
    def __init__(self, text: str) -> None:
        self.weights: dict[str, float] = {}
        self.written: dict[str, str] = {}  # The word that each term came from.
        self.words, names = words(text)
        stems = [stem(word) for word in self.words]
        for at, word in enumerate(self.words):
            self._read(word, stems, at)
        for name in names:
            self._add("".join(filter(str.isalnum, name)), NAME, name)

    def _read(self, word: str, stems: list[str], at: int) -> None:
        if word.isdigit():
            if 2 < len(word) < 6:  # A port or a status, perhaps.
                self._add(word, EVERYDAY, word)
            if len(word) != 3:
                return
        is_filler = word in FILLER or (len(word) == 1 and word.isascii())
        if is_filler and (at + 1 == len(stems) or word not in _OPENS_PHRASES):
            return
        weight = ORDINARY if word.isascii() or not is_unspaced(word) else PAIR if len(word) > 1 else EVERYDAY
        everyday = word.isdigit()
        for meaning in meanings(stems[at]):
            end = at + 1 + len(meaning.rest)
            if stems[at + 1 : end] != meaning.rest or (is_filler and not meaning.rest):
                continue
            if meaning.label == COMMON:
                everyday = True
                continue
            self._add(meaning.label, HINT if meaning.is_hint else 1.0, " ".join(self.words[at:end]))
            if not meaning.rest and not meaning.is_hint:
                weight = NAME
        if not is_filler:
            self._add(stems[at], EVERYDAY if everyday else weight, word)

    def _add(self, term: str, weight: float, written: str) -> None:
        if term and weight > self.weights.get(term, 0):
            self.weights[term], self.written[term] = weight, written


_OPENS_PHRASES = frozenset(("go", "out", "up", "how", "try", "too"))


def is_word(term: str) -> bool:
    return term[0] not in (TOPIC, STACK)


def stacks(terms: dict[str, float]) -> set[str]:
    """The languages and platforms that a text is clearly about."""
    return {term for term, weight in terms.items() if term[0] == STACK and weight == 1}
