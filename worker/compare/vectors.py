"""Sparse term vectors, and finding the near ones without comparing every pair."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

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
        weights = [weight * rarity[counts[term]] for term, weight in vector.items()]
        scale = LENGTH / (math.hypot(*weights) or 1)
        vector.update(zip(list(vector), [round(weight * scale) for weight in weights], strict=True))


def cosine(a: Vector, b: Vector) -> float:
    return sum([a[term] * b[term] for term in a.keys() & b.keys()]) / LENGTH**2


def nearest(vectors: Mapping[int, Vector]) -> dict[int, dict[int, int]]:
    """For each index, the few nearest and their cosines in hundredths, best first, at a fixed cost for each.

    Indexes should ascend in order of content: of the holders of a common term, only the adjacent are read.
    """
    holders = defaultdict(list)
    for index, vector in vectors.items():
        for term in vector:
            holders[term].append(index)
    found = {}
    postings_read, compared = (400, 50) if len(vectors) <= SMALL else (80, 14)
    for index, vector in vectors.items():
        lists = sorted([held for term in vector if len(held := holders[term]) > 1], key=len)
        sharing: list[int] = []
        for position, held in enumerate(lists):
            share = max((postings_read - len(sharing)) // min(len(lists) - position, 3), 4)
            start = max(bisect_left(held, index) - share // 2, 0) if len(held) > share else 0
            sharing += held[start : start + share]
        counts = Counter(sharing)
        del counts[index]
        likeliest = sorted(counts, key=counts.__getitem__, reverse=True)[:compared]
        scored = sorted([(-cosine(vector, vectors[other]), other) for other in likeliest])[:NEAREST]
        found[index] = {other: int(-score * 100) for score, other in scored if -score > LEAST_SIMILAR}
    return found
