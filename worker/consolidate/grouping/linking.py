"""Joins units whose meaning is near, the nearest first (average linkage)."""

import heapq
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise, product

from engrain.worker.compare.sides import Sides, opposed
from engrain.worker.compare.thesaurus import thesaurus
from engrain.worker.compare.vectors import normalise
from engrain.worker.consolidate.grouping.likeness import Likeness
from engrain.worker.consolidate.grouping.partition import Partition
from engrain.worker.consolidate.grouping.profile import Profile, incompatible

THRESHOLD = 0.38  # The mean chance, over pairs of their members, at which two sets join.
SAMPLE = 5  # A larger set is judged by this many of its members.
LARGE, THINNED = 6, 2  # A set with this many wordings is a crowd; this many are left when it is thinned.

Sample = tuple[int, ...]


class _Sides:
    """Witnesses to the sides in a set, so that opposites cannot meet through members outside its sample."""

    def __init__(self) -> None:
        self.asking: dict[str, Sides] = {}  # By term; the firmest that asks for it stands for all.
        self.refusing: dict[str, Sides] = {}

    def clashes(self, other: "_Sides") -> bool:
        rivals = thesaurus().rivals
        return any(
            opposed(one.asking[term], two.refusing[term])
            for one, two in ((self, other), (other, self))
            for term in one.asking.keys() & two.refusing.keys()
        ) or any(
            opposed(self.asking[term], other.asking[rival])
            for term in self.asking
            for rival in other.asking.keys() & rivals.get(term, ())
        )

    def add(self, sides: Sides) -> None:
        for term in sides.wanted:
            self.asking[term] = max(self.asking.get(term, sides), sides, key=_firmness)
        for phrase in sides.avoided:
            for term in phrase:
                self.refusing.setdefault(term, sides)


def _firmness(sides: Sides) -> tuple[bool, bool]:
    return bool(sides.avoided), sides.is_order


def link(profiles: Mapping[int, Profile], partition: Partition) -> None:
    """Join the sets that teach one lesson. The profiles' terms are normalised in place."""
    normalise({id(profile): profile.terms for profile in profiles.values()}.values())
    linker = _Linker(profiles, partition)
    linker.join_among(profiles)
    # Each common wording of a lesson is a crowd that hides the other wordings. Thinned out, they meet.
    while (few := linker.thinned()) and linker.join_among(few):
        pass


class _Linker:
    def __init__(self, profiles: Mapping[int, Profile], partition: Partition) -> None:
        self._profiles, self._partition = profiles, partition
        self._likeness = Likeness({})
        self._samples: dict[int, Sample] = {}
        self._sides: dict[int, _Sides] = {}  # Only for sets that have outgrown their sample.
        for index in profiles:
            self._absorb(partition.find(index), (index,), None)

    def thinned(self) -> dict[int, Profile]:
        """A few members of each large set, if there are several."""
        sizes = Counter(map(self._partition.find, self._profiles))
        large = [self._samples[root][:THINNED] for root, size in sizes.items() if size >= LARGE]
        kept = sorted(index for sample in large for index in sample) if len(large) > 1 else []
        return {index: self._profiles[index] for index in kept}

    def join_among(self, profiles: Mapping[int, Profile]) -> bool:
        self._likeness = Likeness(profiles)
        self._mean_chance = lru_cache(maxsize=1 << 14)(self._measure)
        edges, find, joined = list(self._edges()), self._partition.find, False
        # A join can make another worthwhile. Going on until none does, a second run changes nothing.
        while self._join_along(edges):
            edges, joined = [(a, b) for a, b in edges if find(a) != find(b)], True
        return joined

    def _edges(self) -> Iterator[tuple[int, int]]:
        """The pairs that would join if they stood alone. Only these bring two sets together."""
        near, find = self._likeness.near, self._partition.find
        for a, b in pairwise(near):
            if self._profiles[a].signature and self._profiles[a].signature == self._profiles[b].signature:
                yield a, b
        for a, others in near.items():
            for b in others:
                if (
                    (a < b or a not in near[b])
                    and self._partition.may_join(find(a), find(b))
                    and self._likeness.chance(a, b) >= THRESHOLD
                    and not self._clash((a,), (b,))
                ):
                    yield a, b

    def _join_along(self, edges: list[tuple[int, int]]) -> bool:
        find, samples = self._partition.find, self._samples
        roots = {(find(a), find(b)) for a, b in edges}
        heap = [(-self._mean_chance(samples[a], samples[b]), a, b) for a, b in roots if a != b]
        heapq.heapify(heap)
        joined = False
        while heap:
            promised, a, b = heapq.heappop(heap)
            a, b = find(a), find(b)
            if not self._partition.may_join(a, b):
                continue
            chance = self._mean_chance(samples[a], samples[b])
            if chance < THRESHOLD:
                continue
            if chance < -promised - 0.02:
                heapq.heappush(heap, (-chance, a, b))
            elif self._sets_clash(a, b):
                self._partition.keep_apart(a, b)
            else:
                self._join(a, b)
                joined = True
        return joined

    def _measure(self, ours: Sample, theirs: Sample) -> float:
        seen = self._likeness.profiles
        chances = [self._likeness.chance(a, b) for a, b in product(ours, theirs) if a in seen and b in seen]
        return sum(chances) / len(chances) if chances else 0.0

    def _clash(self, ours: Sample, theirs: Sample) -> bool:
        return any(incompatible(self._profiles[a], self._profiles[b]) for a, b in product(ours, theirs))

    def _sets_clash(self, a: int, b: int) -> bool:
        if (a in self._sides or b in self._sides) and self._sides_of(a).clashes(self._sides_of(b)):
            return True
        return self._clash(self._samples[a], self._samples[b])

    def _sides_of(self, root: int) -> _Sides:
        sides = self._sides.get(root)
        if sides is None:
            sides = _Sides()
            for index in self._samples[root]:
                sides.add(self._profiles[index].sides)
        return sides

    def _join(self, a: int, b: int) -> None:
        if self._breadth(a) < self._breadth(b):
            a, b = b, a
        self._partition.join(a, b)
        self._absorb(a, self._samples.pop(b), self._sides.pop(b, None))

    def _breadth(self, root: int) -> int:
        sides = self._sides.get(root)
        return len(sides.asking) + len(sides.refusing) if sides else -1

    def _absorb(self, root: int, sample: Sample, sides: _Sides | None) -> None:
        together = self._samples.get(root, ()) + sample
        if len(together) > SAMPLE:
            ours = self._sides[root] = self._sides_of(root)
            for index in sample:
                ours.add(self._profiles[index].sides)
            for witness in (*sides.asking.values(), *sides.refusing.values()) if sides else ():
                ours.add(witness)
        # The same members give the same sample, in whatever order they came together.
        self._samples[root] = tuple(sorted(together, key=_scatter)[:SAMPLE])


def _scatter(index: int) -> int:
    return index * 2654435761 % 2**32
