"""Specwright's rule: entries that share more than 60% of their keywords are one lesson."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from engrain.core.keywords import KEYWORD_OVERLAP, keywords, overlap
from engrain.worker.compare.sides import Sides, opposed
from engrain.worker.consolidate.grouping.partition import Partition

LEADERS_READ = 24  # For each keyword.


def link_by_keywords(texts: Mapping[int, str], all_sides: Mapping[int, Sides], partition: Partition) -> None:
    """Compare each text with the first member of each group, taking the shortest texts first."""
    rank = _ranks(texts)
    # Tuples of numbers, rarest first, take a fifth of the memory of sets of words.
    ranked = {index: tuple(sorted(rank[word] for word in keywords(text))) for index, text in texts.items()}
    leaders: dict[int, list[int]] = defaultdict(list)
    held: dict[int, set[Sides]] = defaultdict(set)
    for index, sides in all_sides.items():
        held[partition.find(index)].add(sides)
    order = sorted(ranked, key=lambda index: len(ranked[index]))
    led = set()
    for index in order:
        root, own = partition.find(index), frozenset(ranked[index])
        # Two texts that overlap enough must share one of their rarest words.
        rarest = ranked[index][: len(own) - int(len(own) * KEYWORD_OVERLAP)]
        near = {leader for word in rarest for leader in leaders.get(word, ())[-LEADERS_READ:]}
        scored = sorted((-overlap(own, ranked[leader]), leader) for leader in near)
        for taker in (partition.find(leader) for score, leader in scored if -score > KEYWORD_OVERLAP):
            if taker == root:
                break
            if partition.may_join(taker, root) and not _clash(held.get(taker), held.get(root)):
                partition.join(taker, root)
                if root in held:
                    held[taker] |= held.pop(root)
                break
        else:
            if root not in led:
                led.add(root)
                for word in rarest:
                    leaders[word].append(index)


def _ranks(texts: Mapping[int, str]) -> dict[str, int]:
    counts = Counter(word for text in texts.values() for word in keywords(text))
    return {word: rank for rank, word in enumerate(sorted(counts, key=lambda word: (counts[word], word)))}


def _clash(ours: set[Sides] | None, theirs: set[Sides] | None) -> bool:
    return any(opposed(one, other) for one in ours or () for other in theirs or ())
