"""Scores for grouping and rule comparison on the model-labelled sets."""

import json
from collections import Counter
from dataclasses import dataclass
from math import comb
from typing import Any

from harness import CHECKOUT

from engrain.core.model import KnownRule, Observation, Relation, Type
from engrain.worker.compare.index import RuleIndex

_TOP = CHECKOUT / "tests/data/labelled"
SETS = {"first": _TOP, "second": _TOP / "second", "third": _TOP / "third", "fourth": _TOP / "fourth"}
SCORED = SETS | {"unseen": _TOP.parent / "unseen"}  # Weights are fitted to SETS alone.


@dataclass(frozen=True)
class Agreement:
    hits: int
    found: int
    wanted: int

    @property
    def precision(self) -> float:
        return self.hits / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.hits / max(self.wanted, 1)

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(self.found + self.wanted, 1)


def _rows(name: str, file: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (SCORED[name] / file).read_text(encoding="utf-8").splitlines()]


def observations(name: str) -> list[Observation]:
    return [
        Observation(
            Type(row["type"]),
            **{field: row.get(field, "") for field in ("text", "command", "error", "resolution")},
            extra={"lesson": row["lesson"] or row["id"]},
        )
        for row in _rows(name, "grouping.jsonl")
    ]


def lesson(observation: Observation) -> str:
    return str(observation.extra["lesson"])


def pairwise_agreement(groups: list[list[Observation]]) -> Agreement:
    def pairs_in_one_lesson(members: list[Observation]) -> int:
        return sum(comb(count, 2) for count in Counter(map(lesson, members)).values())

    return Agreement(
        hits=sum(map(pairs_in_one_lesson, groups)),
        found=sum(comb(len(members), 2) for members in groups),
        wanted=pairs_in_one_lesson([member for members in groups for member in members]),
    )


def opposites_merged(name: str, groups: list[list[Observation]]) -> int:
    opposites = json.loads((SCORED[name] / "opposites.json").read_text())
    return sum(any(set(pair) <= set(map(lesson, members)) for members in groups) for pair in opposites)


def verdicts(name: str) -> Counter[tuple[str, Relation]]:
    """How often each (label, verdict) occurs, with every pair's second rule in one file."""
    rows = _rows(name, "pairs.jsonl")
    index = RuleIndex([KnownRule(text) for text in sorted({row["b"] for row in rows})])
    counts: Counter[tuple[str, Relation]] = Counter()
    for row in rows:
        said = [match.relation for match in index.matches(row["a"]) if match.rule.text == row["b"]]
        counts[row["relation"], said[0] if said else Relation.RELATED] += 1
    return counts


def agreement_on(relation: Relation, counts: Counter[tuple[str, Relation]]) -> Agreement:
    return Agreement(
        hits=counts[relation.value, relation],
        found=sum(count for (_, verdict), count in counts.items() if verdict is relation),
        wanted=sum(count for (label, _), count in counts.items() if label == relation.value),
    )
