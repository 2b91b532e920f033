"""How likely it is that two profiles teach one lesson."""

import math
from collections.abc import Mapping
from operator import mul
from typing import NamedTuple

from engrain.worker.consolidate.near_misses import only_touch, swapped_terms
from engrain.worker.consolidate.profile import Profile
from engrain.worker.consolidate.thesaurus import thesaurus
from engrain.worker.consolidate.vectors import LENGTH, nearest


class Clues(NamedTuple):
    base: float
    best_term: float  # The part of the cosine that comes from one term: often just a tool's name.
    other_terms: float  # The rest of the cosine.
    avoided: float  # The part that comes from terms which either warns against.
    chosen: float  # The part that comes from terms which both ask for.
    shared_neighbours: float  # Others are near to both.
    crowding: float  # Each is near to many, so being near means less.
    one_failure: float
    two_failures: float

    @property
    def cosine(self) -> float:
        return self.best_term + self.other_terms


# A logistic regression, fitted by benchmarks/fit_likeness.py.
WEIGHTS = Clues(-0.8, 3.5, 16.2, 1.6, 1.8, 9.3, -8.4, -1.7, -1.5)
SURELY_ALIKE = 0.75  # A cosine that no crowd outweighs.
MOST_SHARED, MOST_CROWDED = 0.5, 0.7  # The fit has seen no more than this.
LEAST_CROWDED = 0.25  # A queue too small to show a crowd has near misses all the same.
SHORT = 14  # Words.
TEMPLATE_USES = 4  # A wording that this many others fill in differently is a template.


class Likeness:
    """Profiles with normalised terms, by index, seen against each other."""

    def __init__(self, profiles: Mapping[int, Profile]) -> None:
        self.profiles = profiles
        self.near = nearest({index: profile.terms for index, profile in profiles.items()})
        self._crowding = {index: sum(list(near.values())[3:8]) / 500 for index, near in self.near.items()}
        for index, profile in profiles.items():
            profile.from_template = profile.from_template or self._fills_a_template(index)

    def _fills_a_template(self, index: int) -> bool:
        profile = self.profiles[index]
        fillings: set[frozenset[str]] = set()
        for other, hundredths in self.near[index].items():
            if not profile.wording or hundredths < 20 or len(fillings) == TEMPLATE_USES:
                break
            swapped = swapped_terms(profile, self.profiles[other])
            if swapped:
                fillings.add(frozenset(swapped[1]))
        return len(fillings) == TEMPLATE_USES

    def chance(self, a: int, b: int) -> float:
        one, other = self.profiles[a], self.profiles[b]
        if one.signature and one.signature == other.signature:
            return 1.0
        clues = self.clues(a, b)
        chance = logistic(WEIGHTS, _for_length(clues, one, other)) if clues.best_term else 0.0
        if clues.cosine >= SURELY_ALIKE and clues.other_terms:
            return max(chance, 0.9)
        return 0.0 if chance > 0.1 and clues.cosine < 0.5 and only_touch(one, other) else chance

    def clues(self, a: int, b: int) -> Clues:
        one, other = self.profiles[a], self.profiles[b]
        parts = {t: one.terms[t] * other.terms[t] / LENGTH**2 for t in one.terms.keys() & other.terms.keys()}
        avoided = {term for phrase in one.stance.avoided + other.stance.avoided for term in phrase}
        orders = one.stance.is_order and other.stance.is_order
        chosen = set(one.stance.wanted).intersection(other.stance.wanted) if orders else ()
        ours, theirs = self.near[a], self.near[b]
        shared = math.sqrt(sum([min(ours[n], theirs[n]) ** 4 for n in ours.keys() & theirs.keys()])) / 100**2
        best = _best_term(parts)
        failures = bool(one.signature) + bool(other.signature)
        return Clues(
            1,
            best,
            round(math.fsum(parts.values()) - best, 6),
            math.fsum([parts[term] for term in avoided if term in parts]),
            math.fsum([parts[term] for term in chosen if term in parts]),
            min(shared, MOST_SHARED),
            min(max(self._crowding[a] + self._crowding[b], LEAST_CROWDED), MOST_CROWDED),
            failures == 1,
            failures == 2,
        )


def _for_length(clues: Clues, a: Profile, b: Profile) -> Clues:
    """Long notes from one project share its jargon by chance. The fit has seen only short ones."""
    share = (SHORT / max(min(len(a.wording), len(b.wording)), SHORT)) ** 1.5
    if share == 1:
        return clues
    return clues._replace(other_terms=clues.other_terms * share, avoided=clues.avoided * share)


def _best_term(parts: Mapping[str, float]) -> float:
    """The largest part, with those of its broader terms: that pnpm suggests packages is no second clue."""
    broader, best = thesaurus().broader, 0.0
    for term, part in parts.items():
        if term in broader:
            part = math.fsum([part, *(parts.get(wider, 0) for wider in broader[term])])
        best = max(best, part)
    return best


def logistic(weights: Clues, clues: Clues) -> float:
    return 1 / (1 + math.exp(-sum(map(mul, weights, clues))))
