"""Sparse term vectors, and finding the near ones without comparing every pair."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping

# Weights are whole numbers up to LENGTH: Python shares those, and their sums do not depend on order.
Vector = dict[str, int]
LENGTH = 255

UNSHARED = 0.8  # A term that no other text has can match nothing, so it only dilutes.
SMOOTHING, BACKGROUND, LEAST_RARITY = 8, 100, 0.5
NEAREST, LEAST_SIMILAR = 10, 0.1
SMALL = 2000  # Up to this many vectors, a wider search costs little.


def whole(weights: Mapping[str, float]) -> Vector:
    return {term: int(weight * 100) for term, weight in weights.items()}


def normalise(vectors: Collection[Vector]) -> None:
    """Weigh each term by its rarity among the vectors, and bring each vector to LENGTH, in place.

    Rarity is inverse document frequency, so damped that a small queue hardly changes the weights: there
    the words of the one repeated lesson are the commonest, and must not be discounted for it.
    """
    counts = Counter(term for vector in vectors for term in vector)
    total = len(vectors) + BACKGROUND
    rarity = {
        count: max(math.log(total / (count + SMOOTHING), total / SMOOTHING), LEAST_RARITY)
        for count in {1, *counts.values()}
    }
    rarity[1] *= UNSHARED
    for vector in vectors:
        vector.update(unit({term: weight * rarity[counts[term]] for term, weight in vector.items()}))


def cosine(a: Vector, b: Vector) -> float:
    return sum([a[term] * b[term] for term in a.keys() & b.keys()]) / LENGTH**2


def unit(weights: Mapping[str, float]) -> Vector:
    """The weights as they are, whatever their rarity, brought to LENGTH."""
    scale = LENGTH / (math.hypot(*weights.values()) or 1)
    return {term: round(weight * scale) for term, weight in weights.items()}


class TermIndex:
    """Which texts hold each term. Texts are known by numbers, and are added in ascending order."""

    def __init__(self) -> None:
        self._holders: dict[Hashable, list[int]] = defaultdict(list)

    def add(self, number: int, terms: Iterable[Hashable]) -> None:
        for term in terms:
            self._holders[term].append(number)

    def sharing(self, terms: Iterable[Hashable], budget: int, around: int = 0) -> list[int]:
        """The texts that hold any of the terms, those with the most first.

        It reads about `budget` holders, rarest term first. Of a common term, only those `around` a number.
        """
        lists = sorted(filter(None, map(self._holders.get, terms)), key=len)
        read: list[int] = []
        for position, held in enumerate(lists):
            share = max((budget - len(read)) // min(len(lists) - position, 3), 4)
            start = max(min(bisect_left(held, around) - share // 2, len(held) - share), 0)
            read += held[start : start + share]
        counts = Counter(read)
        return sorted(counts, key=counts.__getitem__, reverse=True)


def nearest(vectors: Mapping[int, Vector]) -> dict[int, dict[int, int]]:
    """For each number, the few nearest and their cosines in hundredths, best first, at a fixed cost for each.

    Numbers should ascend in order of content, so that the adjacent holders of a term are the likeliest.
    """
    index, found = TermIndex(), {}
    for number, vector in vectors.items():
        index.add(number, vector)
    budget, compared = (400, 50) if len(vectors) <= SMALL else (80, 14)
    for number, vector in vectors.items():
        others = [other for other in index.sharing(vector, budget, number)[: compared + 1] if other != number]
        scored = sorted([(-cosine(vector, vectors[other]), other) for other in others])[:NEAREST]
        found[number] = {other: int(-score * 100) for score, other in scored if -score > LEAST_SIMILAR}
    return found
