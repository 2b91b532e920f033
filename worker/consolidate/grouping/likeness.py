"""How likely it is that two profiles teach one lesson."""

import math
from collections.abc import Mapping
from operator import mul
from typing import NamedTuple

from engrain.worker.compare.thesaurus import COMMON, thesaurus
from engrain.worker.compare.vectors import LENGTH, nearest
from engrain.worker.consolidate.grouping.profile import Profile


class GroupingClues(NamedTuple):
    base: float
    best_term: float  # The part of the cosine that comes from one term: often just a tool's name.
    other_terms: float  # The rest of the cosine.
    second_term: float  # The root of that rest, for the first sign of more than one subject says the most.
    terms: float  # The root of the number of terms shared.
    avoided: float  # The part that comes from terms which both are against.
    shared_neighbours: float  # Others are near to both.
    crowding: float  # Each is near to many, so being near means less.
    one_failure: float
    two_failures: float
    failures_alike: float  # Their cosine. Errors share boilerplate, so little says less and much says more.
    one_never_ran: float  # Of two failures, only one lacks its command.

    @property
    def cosine(self) -> float:
        return self.best_term + self.other_terms


# A logistic regression, fitted by benchmarks/fit_likeness.py.
WEIGHTS = GroupingClues(-1.4, 2.3, 0.8, 6.2, 0.9, 3.0, 10.9, -9.3, -2.0, -3.8, 6.3, -5.9)
SURELY_ALIKE = 0.75  # A cosine that no crowd outweighs.
MOST_SHARED, MOST_CROWDED = 0.5, 0.7  # The fit has seen no more than this.
LEAST_CROWDED = 0.25  # A queue too small to show a crowd has near misses all the same.
FITTED_SIZE = 500  # The weights hold for up to this many profiles.
SHORT = 14  # Words.


class Likeness:
    """Profiles with normalised terms, by index, seen against each other."""

    def __init__(self, profiles: Mapping[int, Profile]) -> None:
        self.profiles = profiles
        # The more texts there are, the more often two of them share rare words by chance.
        coincidence = min(0.4 * math.log(max(len(profiles) / FITTED_SIZE, 1)), 1)
        self._weights = WEIGHTS._replace(base=WEIGHTS.base - coincidence)
        self.near = nearest({index: profile.terms for index, profile in profiles.items()})
        self._crowding = {index: sum(list(near.values())[3:8]) / 500 for index, near in self.near.items()}

    def chance(self, a: int, b: int) -> float:
        one, other = self.profiles[a], self.profiles[b]
        if one.signature and one.signature == other.signature:
            return 1.0
        if _repeats_part_of(one, other) or _repeats_part_of(other, one):
            return 0.9
        clues = self.clues(a, b)
        chance = logistic(self._weights, _for_length(clues, one, other)) if clues.best_term else 0.0
        if clues.cosine >= SURELY_ALIKE and clues.other_terms:
            return max(chance, 0.9)
        return 0.0 if chance > 0.1 and clues.cosine < 0.5 and _only_touch(one, other) else chance

    def clues(self, a: int, b: int) -> GroupingClues:
        one, other = self.profiles[a], self.profiles[b]
        parts = {t: one.terms[t] * other.terms[t] / LENGTH**2 for t in one.terms.keys() & other.terms.keys()}
        avoided = [term for term in parts if one.sides.avoids(term) and other.sides.avoids(term)]
        ours, theirs = self.near[a], self.near[b]
        shared = math.sqrt(sum([min(ours[n], theirs[n]) ** 4 for n in ours.keys() & theirs.keys()])) / 100**2
        best = _best_term(parts)
        rest = max(round(math.fsum(parts.values()) - best, 6), 0)
        failures = bool(one.signature) + bool(other.signature)
        return GroupingClues(
            1,
            best,
            rest,
            math.sqrt(rest),
            math.sqrt(len(parts)),
            math.fsum([parts[term] for term in avoided]),
            min(shared, MOST_SHARED),
            min(max(self._crowding[a] + self._crowding[b], LEAST_CROWDED), MOST_CROWDED),
            failures == 1,
            failures == 2,
            (failures == 2) * (best + rest),
            failures == 2 and one.lacks_command != other.lacks_command,
        )


def _repeats_part_of(a: Profile, b: Profile) -> bool:
    """As "always use const" does of "use const, not let": it asks for the same, and says nothing else."""
    same_wish = a.sides.is_order and b.sides.is_order and a.sides.wanted == b.sides.wanted
    return same_wish and bool(a.wording) and set(a.wording) <= set(a.sides.wanted)


def _only_touch(a: Profile, b: Profile) -> bool:
    """Whether two texts share only a common word or two, or say different things of one subject."""
    if not (a.wording and b.wording):
        return False
    shared = a.terms.keys() & b.terms.keys()
    if all(thesaurus().weight(term) <= COMMON for term in shared) and (
        len(shared.intersection(a.wording, b.wording)) < 2 or (a.sides.avoided and b.sides.avoided)
    ):
        return True
    opening = next((at for at, (x, y) in enumerate(zip(a.wording, b.wording, strict=False)) if x != y), 0)
    ours, theirs = a.wording[opening:], b.wording[opening:]
    return opening > 0 and min(len(ours), len(theirs)) >= 2 and set(ours).isdisjoint(theirs)


def _for_length(clues: GroupingClues, a: Profile, b: Profile) -> GroupingClues:
    """Long notes from one project share its jargon by chance. The fit has seen only short ones."""
    share = (SHORT / max(min(a.length, b.length), SHORT)) ** 1.5
    if share == 1:
        return clues
    return clues._replace(
        other_terms=clues.other_terms * share,
        second_term=clues.second_term * share,
        terms=clues.terms * share,
        avoided=clues.avoided * share,
    )


def _best_term(parts: Mapping[str, float]) -> float:
    """The largest part, with those of its broader terms: that pnpm suggests packages is no second clue."""
    broader, best = thesaurus().broader, 0.0
    for term, part in parts.items():
        if term in broader:
            part = math.fsum([part, *(parts.get(wider, 0) for wider in broader[term])])
        best = max(best, part)
    return best


def logistic(weights: GroupingClues, clues: GroupingClues) -> float:
    return 1 / (1 + math.exp(-sum(map(mul, weights, clues))))
