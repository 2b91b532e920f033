"""What is known of software's words before any rule is read. The words are in vocabulary.txt.

Parsing that file would double the hook's time, so each word is searched for in its bytes instead.
"""

import os

from engrain.core.words import chunks, stem

TOPIC, STACK, CUE = "#", "@", "~"  # Terms that begin so are not words.
COMMON = "common"

with open(os.path.join(os.path.dirname(__file__), "vocabulary.txt"), "rb") as _file:
    SOURCE = _file.read()

_FILLER, _, _LINES = SOURCE.partition(b"\n[filler]\n")[2].partition(b"\n[meanings]\n")
FILLER = frozenset(_FILLER.decode().split())
# Filler is not looked up, unless a phrase begins with it.
PHRASE_OPENERS = frozenset(("go", "out", "up", "try", "in", "any", "use"))


class Meaning:
    def __init__(self, label: str, rest: list[str], is_hint: bool) -> None:
        self.label = label  # COMMON, a topic or a stack.
        self.rest = rest  # The stems that must follow, in a phrase.
        self.is_hint = is_hint  # The word only suggests the topic.


_found: dict[str, list[Meaning]] = {}


def meanings(root: str) -> list[Meaning]:
    """What the vocabulary says of the words and phrases that begin with this stem."""
    if root not in _found:
        _found[root] = _search(root)
    return _found[root]


def topics() -> list[tuple[str, list[str]]]:
    """Each topic with the single words that mean it. A topic may come more than once."""
    lines = (line.partition("|")[0].split() for line in _LINES.decode().splitlines() if line[:1] == TOPIC)
    return [(label.rstrip(":"), [one for one in entries if "-" not in one]) for label, *entries in lines]


def _search(root: str) -> list[Meaning]:
    found, needle = [], b" " + (root.removesuffix("e") if len(root) == 4 else root).encode()
    at = _LINES.find(needle)
    while at >= 0:
        end = _LINES.find(b" ", at + 1)
        entry = _LINES[at + 1 : end if end > 0 else None].partition(b"\n")[0].decode()
        parts = entry.split("-") if entry.isascii() else chunks(entry)
        if stem(parts[0]) == root:
            line = _LINES[_LINES.rfind(b"\n", 0, at) + 1 : at]
            found.append(Meaning(line.partition(b":")[0].decode(), list(map(stem, parts[1:])), b"|" in line))
        at = _LINES.find(needle, at + 1)
    return found
