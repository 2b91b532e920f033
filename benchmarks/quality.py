"""Grouping, duplicate and conflict scores on the model-labelled sets. See docs/benchmarks.md."""

import labelled

from engrain.core.model import Relation
from engrain.worker.consolidate.grouping.group import group


def show(name: str, value: float, goal: float, at_least: bool = True) -> None:
    met = value >= goal if at_least else value <= goal
    figure = f"{value:.2f}" if at_least else f"{value:.0f}"
    print(f"{name:<58} {figure:>8}     goal {goal:g}     {'ok' if met else 'MISSED'}", flush=True)


def main() -> None:
    for name in labelled.SCORED:
        groups = group(labelled.observations(name))
        agreement = labelled.pairwise_agreement(groups)
        show(f"{name} set: grouping precision", agreement.precision, 0.85)
        show(f"{name} set: grouping F1 (recall {agreement.recall:.2f})", agreement.f1, 0.7)
        show(f"{name} set: opposite pairs merged", labelled.opposites_merged(name, groups), 0, at_least=False)
        counts = labelled.verdicts(name)
        for relation in (Relation.DUPLICATE, Relation.CONFLICT):
            show(f"{name} set: {relation} F1", labelled.agreement_on(relation, counts).f1, 0.7)
        hidden = counts["conflict", Relation.DUPLICATE]
        show(f"{name} set: conflicts called duplicates, of 30", hidden, 2, at_least=False)


if __name__ == "__main__":
    main()
