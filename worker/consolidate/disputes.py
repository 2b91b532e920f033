"""Where a queue holds both sides of a question, only what shows its side may join one."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from engrain.worker.consolidate.leaning import clashing
from engrain.worker.consolidate.profile import Profile
from engrain.worker.consolidate.stance import mirrored, opposed, rivals_chosen

DISPUTED, INVOLVED = 25, 15  # Cosines in hundredths: between two that disagree, and from both to a third.


def at_odds(a: Profile, b: Profile) -> bool:
    """Whether the two are plainly on opposite sides."""
    if not (a.wording and b.wording):
        return False
    # Whatever a stance misreads, it misreads alike in two texts that have the same words.
    differ = opposed if a.terms.keys() == b.terms.keys() else mirrored
    return bool(clashing(a.leaning, b.leaning)) or differ(a.stance, b.stance)


class Disputes:
    """For each profile, those of its terms over which two profiles near it disagree."""

    def __init__(self, profiles: Mapping[int, Profile], near: Mapping[int, Mapping[int, int]]) -> None:
        self._profiles = profiles
        self._terms: dict[int, set[str]] = defaultdict(set)
        for a, b, terms in self._disagreements(near):
            ours, theirs = ({n for n, cosine in near[one].items() if cosine >= INVOLVED} for one in (a, b))
            for index in {a, b} | (ours & theirs):
                if profiles[index].wording and (mentioned := terms.intersection(profiles[index].terms)):
                    self._terms[index] |= mentioned

    def _disagreements(self, near: Mapping[int, Mapping[int, int]]) -> Iterator[tuple[int, int, set[str]]]:
        for a, others in near.items():
            one = self._profiles[a]
            for b, cosine in others.items() if one.wording else ():
                if cosine >= DISPUTED and (a < b or a not in near[b]):
                    other = self._profiles[b]
                    terms = clashing(one.leaning, other.leaning) | rivals_chosen(one.stance, other.stance)
                    if terms:
                        yield a, b, terms

    def divides(self, a: int, b: int) -> bool:
        """Whether they lean opposite ways, however slightly, on something disputed."""
        return any(agreement < 0 for agreement in self._agreements(a, b))

    def allows(self, a: int, b: int) -> bool:
        """Whether each that speaks of something disputed shows its side, and both show the same."""
        if not set(self._profiles[a].leaning.refused).isdisjoint(self._profiles[b].leaning.refused):
            return True  # They refuse the same thing.
        if a in self._terms and b in self._terms:
            return any(agreement > 0 for agreement in self._agreements(a, b))
        return all(
            any(self._profiles[index].leaning.sides.get(term) for term in self._terms[index])
            for index in (a, b)
            if index in self._terms
        )

    def _agreements(self, a: int, b: int) -> list[int]:
        ours, theirs = self._profiles[a].leaning.sides, self._profiles[b].leaning.sides
        return [ours.get(t, 0) * theirs.get(t, 0) for index in (a, b) for t in self._terms.get(index, ())]
