"""Observations to groups that each teach one lesson. docs/candidates.md explains how."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, product

from engrain.core.errors import EngrainError
from engrain.core.keywords import keywords
from engrain.core.model import Observation
from engrain.core.text import digest
from engrain.worker.compare.clauses import LONGEST, read
from engrain.worker.compare.sides import opposed
from engrain.worker.compare.tokens import tokens, weigh
from engrain.worker.compare.vectors import cosine, normalise
from engrain.worker.consolidate.grouping.keyword_rule import link_by_keywords
from engrain.worker.consolidate.grouping.linking import link
from engrain.worker.consolidate.grouping.partition import Key, Partition, Unit
from engrain.worker.consolidate.grouping.profile import Profile, profile
from engrain.worker.consolidate.grouping.signature import masked, read_failure

TELLINGS = 6  # Of many observations that say the same, this many lend their commands and fixes.
INDEX_TERMS = 16
INDEX_VERSION = 2  # Raise it when terms are made differently, so that the stored ones are made again.
PORTRAITS = 4  # Distinct observations that stand for a group when neighbours are sought.
NEIGHBOURLY = 0.15  # The cosine from which a merge is worth suggesting.


def group(
    loose: Sequence[Observation],
    existing: Sequence[Sequence[Observation]] = (),
    *,
    closed: Collection[int] = (),
    apart: Collection[tuple[int, int]] = (),
    method: str = "similar",
) -> list[list[Observation]]:
    """A partition of all the observations given, singletons included, that depends on their content alone.

    An `existing` group is never split, and grows or merges only where a `loose` observation is involved.
    Two whose indexes are in `closed` never merge, and no pair of ids in `apart` is brought together.
    """
    if method not in ("similar", "keywords"):
        raise EngrainError(f"There is no grouping method {method!r}.", "Set it to 'similar' or 'keywords'.")
    units = _units(loose, existing, {id for pair in apart for id in pair}, method)
    partition = Partition(units, closed, apart)
    topics = defaultdict(list)
    for index, unit in enumerate(units):
        if topic := unit.members[0].topic:
            topics[topic].append(index)
    alike = [list(indexes) for _, indexes in groupby(range(len(units)), lambda index: units[index].key)]
    for indexes in (*topics.values(), *alike):
        partition.join_all(indexes)

    texts = {index: unit.key.keyword_text for index, unit in enumerate(units) if unit.key.keyword_text}
    for index, text in texts.items():
        if units[index].members[0].text:
            partition.take_sides(partition.find(index), read(text).sides)
    link_by_keywords(texts, partition)
    link(_profiles(units, alike), partition)
    return [[o for index in indexes for o in units[index].members] for indexes in partition.sets()]


def index_terms(observation: Observation) -> list[str]:
    """Plain tokens through which a full-text index finds the observations that this one may join."""
    key = _key(observation, "similar")
    exact = [digest(text, 12) for text in (observation.topic, key.signature or key.text) if text]
    if key.keyword_text:
        return exact + sorted(keywords(key.keyword_text), key=lambda word: (-len(word), word))[:INDEX_TERMS]
    weights = weigh(
        tokens(f"{key.text} . {key.signature} . {masked(observation.resolution[:100])}"[:LONGEST])
    )
    heaviest = sorted(weights, key=weights.__getitem__, reverse=True)[:INDEX_TERMS]
    return exact + [term if term.isalnum() else digest(term, 12) for term in heaviest]


def neighbours(
    members: Sequence[Observation], others: Sequence[Sequence[Observation]], limit: int = 3
) -> list[int]:
    """Indexes of the `others` worth suggesting for a merge with `members`, best first. No opposites."""
    ours, theirs = _portraits(members, PORTRAITS * 4), [_portraits(other, PORTRAITS) for other in others]
    normalise([one.terms for profiles in (ours, *theirs) for one in profiles])
    scored = []
    for index, profiles in enumerate(theirs):
        pairs = list(product(ours, profiles))
        cosines = [cosine(a.terms, b.terms) for a, b in pairs] or [0]
        score = (max(cosines) + sum(cosines) / len(cosines)) / 2
        if score >= NEIGHBOURLY and not any(opposed(a.sides, b.sides) for a, b in pairs):
            scored.append((-score, index))
    return [index for _, index in sorted(scored)[:limit]]


def _portraits(members: Sequence[Observation], most: int) -> list[Profile]:
    distinct = {(o.text, o.error, o.command): o for o in members}
    keys = sorted(distinct)
    return [profile([distinct[key]]) for key in keys[:: max(len(keys) // most, 1)][:most]]


def _key(observation: Observation, method: str) -> Key:
    text = observation.text if observation.text.strip() else ""
    if method == "keywords":
        return Key(
            "", "", (text or observation.command or observation.error or observation.resolution)[:LONGEST]
        )
    signature = read_failure(observation.error, observation.command).signature
    if signature or text:
        return Key(signature, text, "")
    return _key(observation, "keywords")


def _content(o: Observation) -> tuple[str, ...]:
    return o.text, o.resolution, o.command, o.error, o.context, str(o.timestamp), o.session or "", o.key


def _units(
    loose: Sequence[Observation], existing: Sequence[Sequence[Observation]], split: set[int], method: str
) -> list[Unit]:
    """In order of content, so that nothing later depends on the order of the input."""
    found: dict[tuple[Key, str, int | None, int | None], list[Observation]] = defaultdict(list)
    sources: list[tuple[int | None, Sequence[Observation]]] = [(None, loose), *enumerate(existing)]
    for owner, members in sources:
        for o in members:
            found[_key(o, method), o.topic, owner, o.id if o.id in split else None].append(o)
    units = [Unit(key, members, owner) for (key, _, owner, _), members in found.items()]
    for unit in units:
        if len(unit.members) > 1:
            unit.members.sort(key=_content)
    units.sort(key=lambda unit: unit.key)
    ordered = []
    for _, same in groupby(units, lambda unit: unit.key):
        ties = list(same)
        ordered += sorted(ties, key=_precedence) if len(ties) > 1 else ties
    return ordered


def _precedence(unit: Unit) -> tuple[bool, int, str, tuple[str, ...]]:
    """A new observation that could join either of two groups joins the one that has more like it."""
    return unit.owner is None, -len(unit.members), unit.members[0].topic, _content(unit.members[0])


def _profiles(units: Sequence[Unit], alike: Iterable[list[int]]) -> dict[int, Profile]:
    profiles = {}
    for indexes in alike:
        key = units[indexes[0]].key
        if key.signature or key.text:
            tellings = {
                (not o.resolution, o.resolution, o.command): o for i in indexes for o in units[i].members
            }
            profiles.update(
                dict.fromkeys(indexes, profile([tellings[t] for t in sorted(tellings)[:TELLINGS]]))
            )
    return profiles
