"""Joins units whose meaning is near, the nearest first (average linkage)."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import pairwise, product

from engrain.worker.compare.vectors import normalise
from engrain.worker.consolidate.grouping.likeness import Likeness
from engrain.worker.consolidate.grouping.partition import Partition
from engrain.worker.consolidate.grouping.profile import Profile, incompatible

THRESHOLD = 0.38  # The mean chance, over pairs of their members, at which two sets join.
SAMPLE = 5  # A larger set is judged by this many of its members.
LARGE, THINNED = 6, 2  # A set with this many wordings is a crowd; this many are left when it is thinned.

Sample = tuple[int, ...]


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
        for index, profile in profiles.items():
            self._absorb(partition.find(index), (index,))
            partition.take_sides(partition.find(index), profile.sides)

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
        pairs = sorted((-self._mean_chance(samples[a], samples[b]), a, b) for a, b in roots if a != b)
        joined = False
        for _, one, other in pairs:
            a, b = find(one), find(other)
            if not self._partition.may_join(a, b) or self._mean_chance(samples[a], samples[b]) < THRESHOLD:
                continue
            if self._partition.clash(a, b) or self._clash(samples[a], samples[b]):
                self._partition.keep_apart(a, b)
            else:
                self._partition.join(a, b)
                self._absorb(a, samples.pop(b))
                joined = True
        return joined

    def _measure(self, ours: Sample, theirs: Sample) -> float:
        seen = self._likeness.profiles
        chances = [self._likeness.chance(a, b) for a, b in product(ours, theirs) if a in seen and b in seen]
        return sum(chances) / len(chances) if chances else 0.0

    def _clash(self, ours: Sample, theirs: Sample) -> bool:
        return any(incompatible(self._profiles[a], self._profiles[b]) for a, b in product(ours, theirs))

    def _absorb(self, root: int, sample: Sample) -> None:
        together = self._samples.get(root, ()) + sample
        # The same members give the same sample, in whatever order they came together.
        self._samples[root] = tuple(sorted(together, key=_scatter)[:SAMPLE])


def _scatter(index: int) -> int:
    return index * 2654435761 % 2**32
