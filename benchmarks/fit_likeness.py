"""Fits the weights in worker/consolidate/grouping/likeness.py, and scores with weights fitted elsewhere.

Run it after changing the clues, the terms or the thesaurus.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import labelled

from engrain.core.model import Observation
from engrain.worker.compare.vectors import normalise
from engrain.worker.consolidate.grouping import likeness
from engrain.worker.consolidate.grouping.group import group, neighbours
from engrain.worker.consolidate.grouping.likeness import GroupingClues, Likeness, logistic
from engrain.worker.consolidate.grouping.profile import incompatible, profile

SMALL_QUEUES, SMALL_QUEUE_WEIGHT, RIDGE = 40, 0.25, 0.1

Example = tuple[GroupingClues, bool, float]  # The clues, whether it is one lesson, and how much it counts.


def examples(queue: list[Observation], weight: float) -> Iterator[Example]:
    """The pairs that are left to the weights: those that no signature and no veto decides."""
    profiles = {index: profile([observation]) for index, observation in enumerate(queue)}
    normalise([one.terms for one in profiles.values()])
    seen = Likeness(profiles)
    for (a, one), (b, other) in combinations(profiles.items(), 2):
        if one.terms.keys().isdisjoint(other.terms) or (one.signature and one.signature == other.signature):
            continue
        if not incompatible(one, other):
            yield seen.clues(a, b), labelled.lesson(queue[a]) == labelled.lesson(queue[b]), weight


def small_queues(everyone: list[Observation]) -> Iterator[list[Observation]]:
    """A few lessons with their nearest misses, as in a young project."""
    by_lesson = defaultdict(list)
    for observation in everyone:
        by_lesson[labelled.lesson(observation)].append(observation)
    lessons = list(by_lesson.values())
    clumps = [neighbours(members, lessons, limit=4) for members in lessons if len(members) > 2]
    for seed in range(SMALL_QUEUES):
        chance = random.Random(seed)
        chosen = {index for clump in chance.sample(clumps, chance.choice([1, 2, 4])) for index in clump}
        yield [observation for index in sorted(chosen) for observation in lessons[index]]


def fit(data: list[Example]) -> GroupingClues:
    """Logistic regression by Newton's method."""
    size = len(GroupingClues._fields)
    weights = GroupingClues(*[0.0] * size)
    for _ in range(10):
        # The Hessian, with the gradient as its last column. The base is not held back.
        rows = [
            [RIDGE * (0 < i == j) for j in range(size)] + [RIDGE * weights[i] * (i > 0)] for i in range(size)
        ]
        for clues, same, counts in data:
            chance = logistic(weights, clues)
            for row, clue in zip(rows, clues, strict=True):
                slope = counts * clue * chance * (1 - chance)
                for column, other in enumerate(clues):
                    row[column] += slope * other
                row[size] += counts * clue * (chance - same)
        weights = GroupingClues(*(weight - step for weight, step in zip(weights, solve(rows), strict=True)))
    return GroupingClues(*(round(weight, 1) for weight in weights))


def solve(rows: list[list[float]]) -> list[float]:
    for at, pivot in enumerate(rows):
        pivot[:] = [value / pivot[at] for value in pivot]
        for row in rows:
            if row is not pivot:
                row[:] = [value - row[at] * other for value, other in zip(row, pivot, strict=True)]
    return [row[-1] for row in rows]


def main() -> None:
    data = {}
    for name in labelled.SETS:
        everyone = labelled.observations(name)
        small = [found for queue in small_queues(everyone) for found in examples(queue, SMALL_QUEUE_WEIGHT)]
        data[name] = [*examples(everyone, 1), *small]
    shipped = likeness.WEIGHTS
    for name in data:
        likeness.WEIGHTS = fit([example for other in data if other != name for example in data[other]])
        score = labelled.pairwise_agreement(group(labelled.observations(name)))
        print(f"{name} set, fitted on the others: P {score.precision:.2f}, F1 {score.f1:.2f}")
    likeness.WEIGHTS = shipped
    print(f"WEIGHTS = Clues{tuple(fit([example for found in data.values() for example in found]))}")


if __name__ == "__main__":
    main()
