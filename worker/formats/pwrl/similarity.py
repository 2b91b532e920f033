"""How alike two learnings are: PWRL's fingerprints and thresholds, and a veto for opposites."""

import hashlib
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain

from engrain.core.model import KnownRule, Relation
from engrain.core.text import one_line
from engrain.worker.compare.index import RuleIndex
from engrain.worker.formats.pwrl.learning import Learning

STOP_WORDS = frozenset(
    """a about after all also an and any are as at be because been before being but by can could did do does
    each for from had has have here how i if in into is it its just may me might more most much must my of on
    once one only or other our out over s same should so some such than that the their them then there these
    they this those to too up us very was we were what when where which while who why will with would you
    your""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]++")  # Japanese and Chinese have no spaces.
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|without|avoid|dont)\b|n['’]t\b")
_SAME, _SIMILAR, _RELATED, _HALF = 0.90, 0.85, 0.70, 0.50
_SAME_TITLE, _SAME_PROBLEM, _SAME_TAGS = 0.90, 0.80, 0.5
_ONE_TOPIC = 0.3

Vector = dict[str, float]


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


def semantic_fingerprint(learning: Learning) -> str:
    return _md5(learning.category, learning.domain, _md5(learning.problem), *sorted(_tags(learning)))


def words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text.lower()) if word not in STOP_WORDS]


def share_a_topic(one: Learning, other: Learning) -> bool:
    own, theirs = (_unit(words(" ".join([page.title, page.lesson, *page.tags]))) for page in (one, other))
    return sum(weight * theirs.get(word, 0) for word, weight in own.items()) >= _ONE_TOPIC


class _Vectors:
    """Word counts, and which of them come near a query, without comparing it to each."""

    def __init__(self) -> None:
        self._vectors: list[Vector] = []
        self._holders: defaultdict[str, dict[int, float]] = defaultdict(dict)

    def add(self, vector: Vector) -> None:
        for word, weight in vector.items():
            self._holders[word][len(self._vectors)] = weight
        self._vectors.append(vector)

    def cosine(self, query: Vector, number: int) -> float:
        other = self._vectors[number]
        return sum(query[word] * other[word] for word in query.keys() & other.keys())

    def near(self, query: Vector, least: float) -> set[int]:
        # Rarest words first. The words left unvisited add at most their own length to a cosine.
        partial: defaultdict[int, float] = defaultdict(float)
        left = 1.0
        for word in sorted(query, key=lambda word: len(self._holders.get(word, ()))):
            if left < (least * 0.6) ** 2:
                break
            weight = query[word]
            left -= weight**2
            for number, theirs in self._holders.get(word, {}).items():
                partial[number] += weight * theirs
        needed = least - math.sqrt(max(left, 0)) - 1e-9
        return {n for n, score in partial.items() if score >= needed and self.cosine(query, n) >= least}


class Neighbours:
    """Finds the learnings that are like a given one."""

    def __init__(self, learnings: Iterable[Learning] = ()) -> None:
        self._learnings: list[Learning] = []
        self._whole, self._titles, self._problems = _Vectors(), _Vectors(), _Vectors()
        self._by_key: defaultdict[str, list[int]] = defaultdict(list)
        for learning in learnings:
            self.add(learning)

    def add(self, learning: Learning) -> None:
        for key in (*_fingerprints(learning), *_tags(learning)):
            self._by_key[key].append(len(self._learnings))
        for vectors, vector in zip(
            (self._whole, self._titles, self._problems), _vectors(learning), strict=True
        ):
            vectors.add(vector)
        self._learnings.append(learning)

    def like(self, learning: Learning, most: int = 5) -> list[SimilarPage]:
        """The closest first."""
        whole, title, problem = _vectors(learning)
        found: dict[int, tuple[Kinship, str]] = {}  # Each test overrules the weaker ones before it.
        for number in self._whole.near(whole, _RELATED):
            found[number] = Kinship.RELATED, "many words in common"
        for number in self._sharing_tags(learning):
            other = self._learnings[number]
            alike = (other.category, other.domain) == (learning.category, learning.domain)
            found[number] = Kinship.SIMILAR if alike else Kinship.RELATED, "most tags in common"
        for number in self._problems.near(problem, _SAME_PROBLEM):
            found[number] = Kinship.SIMILAR, "nearly the same problem"
        for number in self._titles.near(title, _SAME_TITLE):
            found[number] = Kinship.SIMILAR, "nearly the same title"
        for number in found:
            if (cosine := self._whole.cosine(whole, number)) > _SIMILAR:
                found[number] = Kinship.SAME if cosine > _SAME else Kinship.SIMILAR, "nearly the same words"
        for key, reason in _fingerprints(learning).items():
            found.update(dict.fromkeys(self._by_key.get(key, ()), (Kinship.SAME, reason)))
        ranked = sorted(
            (
                SimilarPage(
                    self._learnings[number], kinship, min(self._whole.cosine(whole, number), 1), reason
                )
                for number, (kinship, reason) in found.items()
            ),
            key=_closest_first,
        )
        return sorted((_vetoed(learning, likeness) for likeness in ranked[:most]), key=_closest_first)

    def _sharing_tags(self, learning: Learning) -> list[int]:
        tags = _tags(learning)
        shared = Counter(chain.from_iterable(self._by_key.get(tag, ()) for tag in tags))
        least = max(1, len(tags) * _SAME_TAGS)
        return [
            number
            for number, count in shared.items()
            if count > least and count / len(tags | _tags(self._learnings[number])) > _SAME_TAGS
        ]


def _closest_first(likeness: SimilarPage) -> tuple[int, float, str]:
    return -likeness.kinship, -likeness.similarity, likeness.other.path


def _vetoed(learning: Learning, likeness: SimilarPage) -> SimilarPage:
    """Counting words cannot tell "do" from "do not", nor "A over B" from "B over A"."""
    if likeness.kinship is Kinship.RELATED:
        return likeness
    other = likeness.other
    pairs = [(a, b) for a, b in ((learning.title, other.title), (learning.lesson, other.lesson)) if a != b]
    for own, theirs in pairs:
        if any(match.relation is Relation.CONFLICT for match in RuleIndex([KnownRule(theirs)]).matches(own)):
            return SimilarPage(other, Kinship.OPPOSED, likeness.similarity, "opposite advice")
    if any(bool(_NEGATION.search(a.lower())) != bool(_NEGATION.search(b.lower())) for a, b in pairs):
        return SimilarPage(
            other, Kinship.SIMILAR, likeness.similarity, f"{likeness.reason}, but one says not"
        )
    return likeness


def _fingerprints(learning: Learning) -> dict[str, str]:
    by_problem = {semantic_fingerprint(learning): "the same problem and tags"} if learning.problem else {}
    return {**by_problem, exact_fingerprint(learning): "the same title"}


def _vectors(learning: Learning) -> tuple[Vector, Vector, Vector]:
    title, problem = words(learning.title), words(learning.problem)
    return _unit([*title, *problem, *words(" ".join(learning.tags))]), _unit(title), _unit(problem)


def _unit(found: list[str]) -> Vector:
    counts = Counter(found)
    length = math.hypot(*counts.values())
    return {word: count / length for word, count in counts.items()}


def _tags(learning: Learning) -> set[str]:
    return {tag.lower() for tag in learning.tags}


def _md5(*parts: str) -> str:
    text = "|".join(one_line(part).lower() for part in parts)
    return hashlib.md5(text.encode(errors="replace"), usedforsecurity=False).hexdigest()
