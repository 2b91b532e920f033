"""Fits the weights in worker/compare/relation.py, and scores each set with weights from the others.

Run it after changing the clues, the parser or the thesaurus. Most lines of a real file are no rule at all,
or a rule on another matter, so it also learns from descriptions and from rules that were never paired.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from fit_likeness import solve
from harness import CHECKOUT

from engrain.core.model import Relation
from engrain.worker.compare import relation as judge
from engrain.worker.compare.opposition import dispute
from engrain.worker.compare.relation import PairClues, chance, clues, may_repeat
from engrain.worker.compare.sentence import RuleSentence, rule_sentences
from engrain.worker.compare.sides import mirrored
from engrain.worker.compare.vectors import cosine

LABELLED = CHECKOUT / "tests/data/labelled"
NOTE_WEIGHT, MANUAL_WEIGHT, STRANGER_WEIGHT, RIDGE = 0.3, 0.1, 0.2, 0.3
FITTED = {
    Relation.DUPLICATE: PairClues._fields[: PairClues._fields.index("prose")],
    Relation.CONFLICT: ("base", *PairClues._fields[PairClues._fields.index("same_words") :]),
}


class Example(NamedTuple):
    a: RuleSentence
    b: RuleSentence
    label: str
    weight: float = 1


def rows(path: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def descriptions() -> Iterator[Example]:
    """Everyday rules against a project's notes, and against the paragraphs of our own manual."""
    texts = [row["rule"] for path in LABELLED.rglob("recall.jsonl") for row in rows(path) if "rule" in row]
    rules = [rule_sentences(text)[0] for text in texts]
    manual = "\n\n".join(path.read_text(encoding="utf-8") for path in CHECKOUT.glob("docs/*.md"))
    paragraphs = [p.replace("\n", " ") for p in re.sub(r"(?s)```.*?```", "", manual).split("\n\n")]
    notes = (LABELLED / "everyday/notes.txt").read_text().splitlines()
    for texts, weight in ((notes, NOTE_WEIGHT), ([p for p in paragraphs if p[:1].isalpha()], MANUAL_WEIGHT)):
        for b in (sentence for text in texts for sentence in rule_sentences(text)):
            yield from (Example(a, b, "", weight) for a in rules if cosine(a.terms, b.terms) > 0.05)


def strangers(pairs: list[Example]) -> Iterator[Example]:
    """Rules of different pairs, less those so alike or so opposed that they may well be related."""
    paired = {(a.wording, b.wording) for a, b, *_ in pairs}
    firsts, seconds = {a.wording: a for a, *_ in pairs}, {b.wording: b for _, b, *_ in pairs}
    for a, b in product(firsts.values(), seconds.values()):
        if (
            (a.wording, b.wording) not in paired
            and 0.05 < cosine(a.terms, b.terms) < 0.65
            and not mirrored(a.sides, b.sides)
        ):
            yield Example(a, b, "", STRANGER_WEIGHT)


def left_to_weights(examples: list[Example], relation: Relation) -> list[tuple[list[float], bool, float]]:
    possible = dispute if relation is Relation.CONFLICT else may_repeat
    return [
        ([getattr(seen, name) for name in FITTED[relation]], label == relation, weight)
        for a, b, label, weight in examples
        if possible(a, b) and (seen := clues(a, b, dispute(a, b)))
    ]


def fit(data: list[tuple[list[float], bool, float]], names: tuple[str, ...]) -> PairClues:
    """Logistic regression by Newton's method."""
    size, weights = len(names), [0.0] * len(names)
    for _ in range(8):
        # The Hessian, with the gradient as its last column. The base is not held back.
        system = [
            [RIDGE * (0 < i == j) for j in range(size)] + [RIDGE * weights[i] * (i > 0)] for i in range(size)
        ]
        for seen, holds, counts in data:
            likely = chance(PairClues(*weights), PairClues(*seen))
            for row, clue in zip(system, seen, strict=True):
                for column, other in enumerate(seen if clue else ()):
                    row[column] += counts * clue * other * likely * (1 - likely)
                row[size] += counts * clue * (likely - holds)
        weights = [weight - step for weight, step in zip(weights, solve(system), strict=True)]
    return PairClues(**{name: round(weight, 1) for name, weight in zip(names, weights, strict=True)})


def f1(verdicts: Counter[tuple[str, Relation | None]], relation: Relation) -> float:
    counted = sum(
        count * ((label == relation) + (said is relation)) for (label, said), count in verdicts.items()
    )
    return 2 * verdicts[relation, relation] / counted


def main() -> None:
    sets = {
        path.parent.name: [
            Example(rule_sentences(r["a"])[0], rule_sentences(r["b"])[0], r["relation"]) for r in rows(path)
        ]
        for path in sorted(LABELLED.rglob("pairs.jsonl"))
    }
    every = {name: [*pairs, *strangers(pairs)] for name, pairs in sets.items()} | {"prose": [*descriptions()]}
    data = {(name, relation): left_to_weights(every[name], relation) for name in every for relation in FITTED}
    for left_out in (*sets, None):
        judge.DUPLICATE, judge.CONFLICT = (
            fit([row for name in every if name != left_out for row in data[name, relation]], names)
            for relation, names in FITTED.items()
        )
        if left_out:
            verdicts = Counter((label, judge.judge(a, b)[0]) for a, b, label, _ in sets[left_out])
            scores = ", ".join(f"{relation} F1 {f1(verdicts, relation):.2f}" for relation in FITTED)
            print(f"{left_out}: {scores}, hidden conflicts {verdicts['conflict', Relation.DUPLICATE]}")
    for name, weights in (("DUPLICATE", judge.DUPLICATE), ("CONFLICT", judge.CONFLICT)):
        print(f"{name} = Clues({', '.join(f'{k}={v}' for k, v in weights._asdict().items() if v)})")


if __name__ == "__main__":
    main()
