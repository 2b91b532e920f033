"""Specwright's rule: entries that share more than 60% of their keywords are one lesson."""

from collections.abc import Mapping
from sys import intern

from engrain.core.keywords import KEYWORD_OVERLAP, keywords, overlap
from engrain.worker.compare.vectors import TermIndex
from engrain.worker.consolidate.grouping.partition import Partition

POSTINGS_READ, COMPARED = 100, 12


def link_by_keywords(texts: Mapping[int, str], partition: Partition) -> None:
    """Compare each text with the first member of each group, taking the shortest texts first."""
    # Tuples of shared strings take a fifth of the memory of sets of words.
    words = {unit: tuple(sorted(map(intern, keywords(text)))) for unit, text in texts.items()}
    leaders: list[int] = []
    index, led = TermIndex(), set()
    for unit in sorted(words, key=lambda unit: len(words[unit])):
        root, own = partition.find(unit), frozenset(words[unit])
        near = (leaders[at] for at in index.sharing(words[unit], POSTINGS_READ, len(leaders))[:COMPARED])
        scored = sorted((-overlap(own, words[leader]), leader) for leader in near)
        for taker in (partition.find(leader) for score, leader in scored if -score > KEYWORD_OVERLAP):
            if taker == root:
                break
            if partition.may_join(taker, root) and not partition.clash(taker, root):
                partition.join(taker, root)
                break
        else:
            if root not in led:
                led.add(root)
                index.add(len(leaders), words[unit])
                leaders.append(unit)
