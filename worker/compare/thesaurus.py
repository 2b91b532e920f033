"""What is known of software English before reading any observation. The words are in thesaurus.txt."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from engrain.core.vocabulary import topics
from engrain.core.words import stem

LIGHT, COMMON, ORDINARY = 0.25, 0.65, 1.0


@dataclass
class Thesaurus:
    """A term is a stem, or the stem that stands for all of its synonyms."""

    synonyms: dict[str, str] = field(default_factory=dict)
    phrases: dict[str, dict[tuple[str, ...], str]] = field(default_factory=lambda: defaultdict(dict))
    weights: dict[str, float] = field(default_factory=dict)
    broader: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    rivals: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    tools: set[str] = field(default_factory=set)

    def term(self, word: str) -> str:
        root = stem(word)
        return self.synonyms.get(f"={word}") or self.synonyms.get(root, root)

    def weight(self, term: str) -> float:
        """How much it says when two texts share this term."""
        return self.weights.get(term, ORDINARY)

    def _learn(self, entry: str, meaning: str = "") -> str:
        """Make a word or phrase known, and return its term."""
        stems = tuple(map(stem, entry.split()))
        if len(stems) > 1:
            return self.phrases[stems[0]].setdefault(stems, meaning or "".join(stems))
        return self.synonyms.setdefault(stems[0], meaning or stems[0])


@cache
def thesaurus() -> Thesaurus:
    text = re.sub(r"(?m)^#.*\n", "", Path(__file__).with_suffix(".txt").read_text(encoding="utf-8"))
    sections = dict(re.findall(r"\[(\w+)\]\n([^\[]*)", text))
    known = Thesaurus()
    for line in sections["synonyms"].strip().splitlines():
        first, *others = line.split(",")
        meaning = known._learn(first)
        for entry in others:
            known._learn(entry, meaning)
    for section, weight in (("common", COMMON), ("light", LIGHT)):
        known.weights |= dict.fromkeys(map(known._learn, sections[section].split(",")), weight)
    for section in ("tools", "choices"):
        for line in sections[section].strip().splitlines():
            heads, entries = line.split(":")
            members = set(map(known._learn, entries.split(",")))
            for member in members:
                known.broader[member] |= set(map(known.term, heads.split())) - {member}
                known.rivals[member] |= members - {member}
            if section == "tools":
                known.tools |= members
    for topic, words in topics():
        known.weights[topic] = COMMON
        for term in set(map(known.term, words)) - known.tools:  # A tool has its job already.
            known.broader[term].add(topic)
    known.weights |= dict.fromkeys(known.tools, ORDINARY)
    return known
