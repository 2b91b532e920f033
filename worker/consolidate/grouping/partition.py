"""Disjoint sets that know which of them may never join."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from engrain.core.model import Observation
from engrain.worker.compare.sides import Sides, opposed

WITNESSES = 24  # A set remembers the sides of this many members, the firmest first.


class Key(NamedTuple):
    """What an observation is compared by: its signature and text, or else by the keyword rule."""

    signature: str
    text: str
    keyword_text: str


@dataclass(slots=True)
class Unit:
    """Observations that say exactly the same and move together."""

    key: Key
    members: list[Observation]
    owner: int | None  # The existing group that they are in.


class Partition:
    """Sets of units, each known by the index of one of its units. Existing groups start out joined."""

    def __init__(
        self, units: Sequence[Unit], closed: Collection[int], apart: Collection[tuple[int, int]]
    ) -> None:
        self._parent = list(range(len(units)))
        self._fresh = {index for index, unit in enumerate(units) if unit.owner is None}
        roots: dict[int, int] = {}
        for index, unit in enumerate(units):
            if unit.owner is not None:
                self._parent[index] = roots.setdefault(unit.owner, index)
        self._closed = {roots[owner] for owner in closed if owner in roots}
        self._kept_from: dict[int, set[int]] = defaultdict(set)
        self._sides: dict[int, tuple[Sides, ...]] = {}
        if apart:
            home = {o.id: self.find(index) for index, unit in enumerate(units) for o in unit.members}
            for one, other in apart:
                if one in home and other in home:
                    self.keep_apart(home[one], home[other])

    def find(self, index: int) -> int:
        parent = self._parent
        while parent[index] != index:
            parent[index] = parent[parent[index]]
            index = parent[index]
        return index

    def keep_apart(self, a: int, b: int) -> None:
        self._kept_from[a].add(b)
        self._kept_from[b].add(a)

    def may_join(self, a: int, b: int) -> bool:
        """For two roots. Without a new observation in one of them, there is no reason to."""
        return (
            a != b
            and (a in self._fresh or b in self._fresh)
            and not (a in self._closed and b in self._closed)
            and b not in self._kept_from.get(a, ())
        )

    def take_sides(self, root: int, *more: Sides) -> None:
        distinct = dict.fromkeys((*self._sides.get(root, ()), *more))
        firmest = sorted(distinct, key=lambda sides: (not sides.avoided, not sides.is_order))
        self._sides[root] = tuple(firmest[:WITNESSES])

    def clash(self, a: int, b: int) -> bool:
        """Whether two sets hold opposites, which must not meet through members that are near to both."""
        return any(opposed(one, other) for one in self._sides.get(a, ()) for other in self._sides.get(b, ()))

    def join(self, root: int, other: int) -> None:
        self._parent[other] = root
        self._fresh.add(root)
        if other in self._sides:
            self.take_sides(root, *self._sides.pop(other))
        if other in self._closed:
            self._closed.add(root)
        for foe in self._kept_from.pop(other, ()):
            self.keep_apart(root, self.find(foe))

    def join_all(self, indexes: Iterable[int]) -> None:
        """Join each unit to the first of those before it that it may."""
        earlier: list[int] = []
        for index in indexes:
            root = self.find(index)
            for taker in map(self.find, earlier):
                if taker == root:
                    break
                if self.may_join(taker, root):
                    self.join(taker, root)
                    break
            else:
                earlier.append(root)

    def sets(self) -> list[list[int]]:
        found = defaultdict(list)
        for index in range(len(self._parent)):
            found[self.find(index)].append(index)
        return list(found.values())
