"""Observations to groups that each teach one lesson."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from engrain.core.model import Observation
from engrain.core.text import digest
from engrain.worker.consolidate.words import keywords, overlap


def _words(observation: Observation) -> frozenset[str]:
    return keywords(re.sub(r"\d+", "0", observation.error) or observation.text or observation.command)


def index_terms(observation: Observation) -> list[str]:
    """Plain tokens through which a full-text index finds the observations that this one may join."""
    return sorted(_words(observation))[:24] + ([digest(observation.topic)] if observation.topic else [])


def group(
    loose: Sequence[Observation],
    existing: Sequence[Sequence[Observation]] = (),
    *,
    closed: Collection[int] = (),
    apart: Collection[tuple[int, int]] = (),
    method: str = "similar",
) -> list[list[Observation]]:
    """A partition of all the observations given."""
    groups = [list(members) for members in existing if members]
    holders: dict[str, list[int]] = defaultdict(list)
    for number, members in enumerate(groups):
        for term in index_terms(members[0]):
            holders[term].append(number)
    for new in sorted(loose, key=lambda o: (o.text, o.error, o.command)):
        for number in sorted({n for term in index_terms(new) for n in holders[term][:50]}):
            first = groups[number][0]
            alike = (new.topic and new.topic == first.topic) or overlap(_words(new), _words(first)) > 0.6
            if alike and not (
                apart and any((new.id, o.id) in apart or (o.id, new.id) in apart for o in groups[number])
            ):
                groups[number].append(new)
                break
        else:
            for term in index_terms(new):
                holders[term].append(len(groups))
            groups.append([new])
    return groups


def neighbours(
    members: Sequence[Observation], others: Sequence[Sequence[Observation]], limit: int = 3
) -> list[int]:
    """Indexes of the groups worth suggesting for a manual merge, best first."""
    scores = [overlap(_words(members[0]), _words(other[0])) for other in others]
    return sorted((n for n, score in enumerate(scores) if score > 0.2), key=lambda n: -scores[n])[:limit]
