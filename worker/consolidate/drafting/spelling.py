"""Give a word the spelling that the other members of its group use."""

from collections import Counter
from collections.abc import Iterator, Sequence

from engrain.worker.consolidate.drafting.english import FUNCTION_WORDS, PROGRAMS, base_verb, regex

_WORD = r"(?<![\w./@`-])[A-Za-z]{5,30}+(?![\w/`-]|\.\w)"


def in_shared_spelling(texts: Sequence[str]) -> list[str]:
    found = [set(regex(_WORD).findall(text)) for text in texts]
    members = [{word.lower() for word in words} for words in found]
    counts = Counter(word for words in members for word in words)
    humped: dict[str, str] = {
        word.lower(): word
        for word in sorted({word for words in found for word in words})
        if regex(r"[a-z][A-Z]").search(word)
    }

    def respelled(word: str, own: set[str]) -> str:
        if not word.islower():
            return word
        if counts[word] == 1 and word not in PROGRAMS and word not in FUNCTION_WORDS and not base_verb(word):
            # Two spellings in one member are two names.
            meant = (other for other in _slips(word) if other in counts and other not in own)
            word = next((other for other in meant if counts[other] > 1 or other in PROGRAMS), word)
        return humped.get(word, word)

    def mended(text: str, own: set[str]) -> str:
        return regex(_WORD).sub(lambda match: respelled(match[0], own), text)

    return list(map(mended, texts, members))


def _slips(word: str) -> Iterator[str]:
    """With two letters swapped, or one doubled or undoubled. Other edits make other names."""
    for at in range(1, len(word) - 1):
        start, this, following, end = word[:at], word[at], word[at + 1], word[at + 2 :]
        yield start + this + end if this == following else start + following + this + end
        yield start + this + word[at:]
