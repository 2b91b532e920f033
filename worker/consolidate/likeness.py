"""How likely it is that two profiles teach one lesson."""

import math
from collections.abc import Mapping
from operator import mul
from typing import NamedTuple

from engrain.worker.consolidate.profile import Profile, swapped_terms
from engrain.worker.consolidate.vectors import LENGTH, nearest, normalise


class Clues(NamedTuple):
    base: float
    best_term: (
        float  # The part of the cosine that comes from one term. Alone, that is often just a tool's name.
    )
    other_terms: float  # The rest of the cosine.
    avoided: float  # The part of the cosine that comes from terms which either warns against.
    shared_neighbours: float  # Others are near to both.
    crowding: float  # Each is near to many, so being near means less.
    one_failure: float
    two_failures: float


# A logistic regression, fitted by benchmarks/fit_likeness.py.
WEIGHTS = Clues(-1.8, 0.4, 16.4, 2.4, 8.9, -6.9, -2.2, -1.9)
SURELY_ALIKE = 0.75
MOST_SHARED, MOST_CROWDED = 0.5, 0.7  # The fit has seen no more than this.
TEMPLATE_USES = 4


class Likeness:
    """Profiles, by index, seen against each other. Their terms are normalised in place."""

    def __init__(self, profiles: Mapping[int, Profile]) -> None:
        self.profiles = profiles
        normalise({id(profile): profile.terms for profile in profiles.values()}.values())
        self.near = nearest({index: profile.terms for index, profile in profiles.items()})
        self._crowding = {index: sum(list(near.values())[3:8]) / 500 for index, near in self.near.items()}
        for index, near in self.near.items():
            profile = profiles[index]
            if profile.wording and len(near) >= TEMPLATE_USES and list(near.values())[TEMPLATE_USES - 1] > 20:
                swaps = [swapped_terms(profile, profiles[other]) for other in near]
                profile.from_template = len({frozenset(s[1]) for s in swaps if s}) >= TEMPLATE_USES

    def clues(self, a: int, b: int) -> Clues:
        one, other = self.profiles[a], self.profiles[b]
        parts = {t: one.terms[t] * other.terms[t] for t in one.terms.keys() & other.terms.keys()}
        best = max(parts.values(), default=0)
        avoided = {term for phrase in one.stance.avoided + other.stance.avoided for term in phrase}
        ours, theirs = self.near[a], self.near[b]
        shared = math.sqrt(sum([(ours[n] * theirs[n]) ** 2 for n in ours.keys() & theirs.keys()])) / 100**2
        failures = bool(one.signature) + bool(other.signature)
        return Clues(
            1,
            best / LENGTH**2,
            (sum(parts.values()) - best) / LENGTH**2,
            sum([parts[term] for term in avoided if term in parts]) / LENGTH**2,
            min(shared, MOST_SHARED),
            min(self._crowding[a] + self._crowding[b], MOST_CROWDED),
            failures == 1,
            failures == 2,
        )

    def chance(self, a: int, b: int) -> float:
        if self.profiles[a].signature and self.profiles[a].signature == self.profiles[b].signature:
            return 1.0
        clues = self.clues(a, b)
        if not clues.best_term:
            return 0.0
        if clues.best_term + clues.other_terms >= SURELY_ALIKE and clues.other_terms:
            return max(logistic(WEIGHTS, clues), 0.9)
        return logistic(WEIGHTS, clues)


def logistic(weights: Clues, clues: Clues) -> float:
    return 1 / (1 + math.exp(-sum(map(mul, weights, clues))))
