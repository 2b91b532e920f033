"""Joins units whose meaning is near, the nearest first (average linkage)."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, product

from engrain.worker.consolidate.likeness import Likeness
from engrain.worker.consolidate.partition import Partition
from engrain.worker.consolidate.profile import Profile, incompatible
from engrain.worker.consolidate.stance import Stance, opposed

THRESHOLD = 0.37  # The mean chance, over pairs of their members, at which two sets join.
SAMPLE = 5  # A larger set is judged by this many of its members.

Sample = tuple[int, ...]


@dataclass(slots=True)
class _Sides:
    """The stances in a set, kept so that opposites cannot meet through members outside its sample."""

    wanting: dict[str, Stance]  # By term; one stance that wants it stands for all.
    avoiding: dict[str, Stance]

    def clashes(self, other: "_Sides") -> bool:
        return any(
            opposed(one.wanting[term], two.avoiding[term])
            for one, two in ((self, other), (other, self))
            for term in one.wanting.keys() & two.avoiding.keys()
        )

    def add(self, stance: Stance) -> None:
        for term in stance.wanted:
            held = self.wanting.get(term)
            if held is None or _firmness(stance) > _firmness(held):
                self.wanting[term] = stance
        for phrase in stance.avoided:
            self.avoiding.setdefault(phrase[0], stance)


def _firmness(stance: Stance) -> tuple[bool, bool, bool]:
    return bool(stance.avoided), stance.is_order, not stance.describes


def link(profiles: Mapping[int, Profile], partition: Partition) -> None:
    linker = _Linker(Likeness(profiles), partition)
    edges = list(linker.edges())
    # A join can make another worthwhile. Going on until none does means that a second run changes nothing.
    while linker.join_along(edges):
        edges = [edge for edge in edges if partition.find(edge[0]) != partition.find(edge[1])]


class _Linker:
    def __init__(self, likeness: Likeness, partition: Partition) -> None:
        self._likeness, self._profiles, self._partition = likeness, likeness.profiles, partition
        self._mean_chance = lru_cache(maxsize=1 << 14)(self._measure)
        self._samples: dict[int, Sample] = {}
        self._sides: dict[int, _Sides] = {}  # Only for sets that have outgrown their sample.
        for index in self._profiles:
            self._absorb(partition.find(index), (index,), None)

    def edges(self) -> Iterator[tuple[int, int]]:
        """The pairs that would join if they stood alone. Only these bring two sets together."""
        near, find = self._likeness.near, self._partition.find
        for a, b in pairwise(self._profiles):
            if self._profiles[a].signature and self._profiles[a].signature == self._profiles[b].signature:
                yield a, b
        for a, others in near.items():
            for b in others:
                if (
                    (a < b or a not in near[b])
                    and self._partition.may_join(find(a), find(b))
                    and self._likeness.chance(a, b) >= THRESHOLD
                    and not self._clash(a, b)
                ):
                    yield a, b

    def join_along(self, edges: list[tuple[int, int]]) -> bool:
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
        chances = [self._likeness.chance(a, b) for a, b in product(ours, theirs)]
        return sum(chances) / len(chances)

    def _clash(self, a: int, b: int) -> bool:
        one, other = self._profiles[a], self._profiles[b]
        return incompatible(one, other) or opposed(one.stance, other.stance)

    def _sets_clash(self, a: int, b: int) -> bool:
        if (a in self._sides or b in self._sides) and self._sides_of(a).clashes(self._sides_of(b)):
            return True
        return any(self._clash(one, other) for one, other in product(self._samples[a], self._samples[b]))

    def _sides_of(self, root: int) -> _Sides:
        sides = self._sides.get(root)
        if sides is None:
            sides = _Sides({}, {})
            for index in self._samples[root]:
                sides.add(self._profiles[index].stance)
        return sides

    def _join(self, a: int, b: int) -> None:
        if self._breadth(a) < self._breadth(b):
            a, b = b, a
        self._partition.join(a, b)
        self._absorb(a, self._samples.pop(b), self._sides.pop(b, None))

    def _breadth(self, root: int) -> int:
        sides = self._sides.get(root)
        return len(sides.wanting) + len(sides.avoiding) if sides else -1

    def _absorb(self, root: int, sample: Sample, sides: _Sides | None) -> None:
        together = self._samples.get(root, ()) + sample
        if len(together) > SAMPLE:
            ours = self._sides[root] = self._sides_of(root)
            for index in sample:
                ours.add(self._profiles[index].stance)
            for stance in (*sides.wanting.values(), *sides.avoiding.values()) if sides else ():
                ours.add(stance)
        # The same members give the same sample, in whatever order they came together.
        self._samples[root] = tuple(sorted(together, key=_scatter)[:SAMPLE])


def _scatter(index: int) -> int:
    return index * 2654435761 % 2**32
