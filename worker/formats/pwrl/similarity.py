"""How alike two learnings are: PWRL's fingerprints and thresholds, and a veto for opposites."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from engrain.core.english import telling_words
from engrain.core.keywords import overlap
from engrain.core.model import KnownRule, Relation
from engrain.core.text import one_line
from engrain.worker.compare.clauses import read
from engrain.worker.compare.index import RuleIndex
from engrain.worker.compare.vectors import TermIndex, Vector, cosine, unit
from engrain.worker.formats.pwrl.learning import Learning

_SAME, _SIMILAR, _RELATED, _HALF = 0.90, 0.85, 0.70, 0.50
_SAME_TITLE, _SAME_PROBLEM, _SAME_TAGS = 0.90, 0.80, 0.5
_ONE_TOPIC = 0.3
_POSTINGS_READ, _COMPARED = 600, 20  # For each field.


class Kinship(IntEnum):
    RELATED = 1  # Worth a link.
    SIMILAR = 2  # Perhaps the same: a person should say.
    OPPOSED = 3  # About one thing, and at odds. Never merged.
    SAME = 4


@dataclass(frozen=True)
class SimilarPage:
    other: Learning
    kinship: Kinship
    similarity: float
    reason: str

    @property
    def calls_for_refresh(self) -> bool:
        return self.kinship > Kinship.SIMILAR or (self.kinship is Kinship.SIMILAR and self.similarity > _HALF)


def exact_fingerprint(learning: Learning) -> str:
    return _md5(learning.category, learning.domain, learning.title)


def share_a_topic(one: Learning, other: Learning) -> bool:
    return cosine(*(_vector(page.title, page.lesson, *page.tags) for page in (one, other))) >= _ONE_TOPIC


class _Fields(NamedTuple):
    whole: Vector
    title: Vector
    problem: Vector
    tags: frozenset[str]
    fingerprints: dict[str, str]  # Each with what it means to share it.


class Neighbours:
    """Finds the learnings that are like a given one."""

    def __init__(self, learnings: Iterable[Learning] = ()) -> None:
        self._pages: list[tuple[Learning, _Fields]] = []
        self._indexes: dict[str, TermIndex] = defaultdict(TermIndex)  # By field.
        for learning in learnings:
            self.add(learning)

    def add(self, learning: Learning) -> None:
        fields = _fields(learning)
        for name, terms in fields._asdict().items():
            self._indexes[name].add(len(self._pages), terms)
        self._pages.append((learning, fields))

    def like(self, learning: Learning, most: int = 5) -> list[SimilarPage]:
        """The closest first."""
        ours, near = _fields(learning), set[int]()
        for name, terms in ours._asdict().items():
            near.update(self._indexes[name].sharing(sorted(terms), _POSTINGS_READ)[:_COMPARED])
        found = filter(None, (_likeness(learning, ours, *self._pages[number]) for number in near))
        closest = sorted(found, key=_closest_first)[:most]
        return sorted((_vetoed(learning, likeness) for likeness in closest), key=_closest_first)


def _likeness(learning: Learning, ours: _Fields, other: Learning, theirs: _Fields) -> SimilarPage | None:
    """By the strongest of PWRL's tests that the two pass."""
    similarity = min(cosine(ours.whole, theirs.whole), 1)
    tagged = len(ours.tags & theirs.tags) > 1 and overlap(ours.tags, theirs.tags) > _SAME_TAGS
    alike = (other.category, other.domain) == (learning.category, learning.domain)
    tests = (
        *((key in theirs.fingerprints, Kinship.SAME, reason) for key, reason in ours.fingerprints.items()),
        (similarity > _SAME, Kinship.SAME, "nearly the same words"),
        (similarity > _SIMILAR, Kinship.SIMILAR, "nearly the same words"),
        (cosine(ours.title, theirs.title) >= _SAME_TITLE, Kinship.SIMILAR, "nearly the same title"),
        (cosine(ours.problem, theirs.problem) >= _SAME_PROBLEM, Kinship.SIMILAR, "nearly the same problem"),
        (tagged, Kinship.SIMILAR if alike else Kinship.RELATED, "most tags in common"),
        (similarity >= _RELATED, Kinship.RELATED, "many words in common"),
    )
    return next((SimilarPage(other, kind, similarity, why) for passed, kind, why in tests if passed), None)


def _closest_first(likeness: SimilarPage) -> tuple[int, float, str]:
    return -likeness.kinship, -likeness.similarity, likeness.other.path


def _vetoed(learning: Learning, likeness: SimilarPage) -> SimilarPage:
    """Counting words cannot tell "do" from "do not", nor "A over B" from "B over A"."""
    if likeness.kinship is Kinship.RELATED:
        return likeness
    other = likeness.other
    pairs = [(a, b) for a, b in ((learning.title, other.title), (learning.lesson, other.lesson)) if a != b]
    for own, theirs in pairs:
        if any(
            match.relation is Relation.CONFLICT
            for match in RuleIndex([KnownRule(theirs)]).matches(own, wary=True)
        ):
            return SimilarPage(other, Kinship.OPPOSED, likeness.similarity, "opposite advice")
    if any(read(a).sides.negates != read(b).sides.negates for a, b in pairs):
        return SimilarPage(
            other, Kinship.SIMILAR, likeness.similarity, f"{likeness.reason}, but one says not"
        )
    return likeness


def _fields(learning: Learning) -> _Fields:
    title, problem, tags = learning.title, learning.problem, frozenset(map(str.lower, learning.tags))
    fingerprints = {exact_fingerprint(learning): "the same title"}
    if problem:
        key = _md5(learning.category, learning.domain, _md5(problem), *sorted(tags))
        fingerprints[key] = "the same problem and tags"
    return _Fields(_vector(title, problem, *tags), _vector(title), _vector(problem), tags, fingerprints)


def _vector(*texts: str) -> Vector:
    return unit(Counter(telling_words(" ".join(texts))))


def _md5(*parts: str) -> str:
    text = "|".join(one_line(part).lower() for part in parts)
    return hashlib.md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest()
