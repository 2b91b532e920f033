"""One consolidation: group the new observations with those before them, and rebuild what changed.

All is computed first and stored in one transaction, so a run that fails leaves everything pending.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from engrain.core.model import UNDECIDED, Candidate, KnownRule, Observation, Project, Relation, State, Voice
from engrain.core.settings import Settings
from engrain.core.text import digest
from engrain.db import candidates, facts, neighbours, observations, separations
from engrain.db.engine import Database
from engrain.db.observations import LIVE, Stage
from engrain.worker.compare.index import RuleIndex
from engrain.worker.consolidate.build import Builder
from engrain.worker.consolidate.citations import Citer, may_be_cited
from engrain.worker.consolidate.grouping.group import INDEX_VERSION, group, index_terms
from engrain.worker.consolidate.regroup import (
    Regrouping,
    is_closed,
    is_spent,
    merge_into_one,
    new_builder,
    store,
)

# Up to this many observations, a run looks at them all. Beyond, only at the new ones' neighbours.
LOOK_AT_ALL = 2000
_SAMPLE = 20
# A doubtful duplicate of a dismissed lesson is shown rather than hidden.
_SURELY_THE_SAME = 0.5


@dataclass
class _Pool:
    """The observations that one run looks at."""

    new: list[Observation]
    loose: list[Observation]  # The new ones, and earlier ones that belong to no candidate.
    groups: dict[str, list[Observation]]  # By candidate; in a large project, a sample of each.
    candidates: dict[str, Candidate]
    apart: list[tuple[int, int]]


def consolidate(db: Database, project: Project, settings: Settings, now: datetime) -> int:
    """Returns how many new observations it took in. The caller holds the project's lock."""
    builder = new_builder(db, project)
    _renew_index(db, project)
    with db.read() as connection:
        pool = _pool(connection, builder)
    changes = _changes(db, builder, pool, settings.consolidate.grouping) if pool.new else []
    changes = _keeping_dismissals(db, builder, changes)
    terms = [(observation.id, index_terms(observation)) for observation in pool.new]
    with db.write() as connection:
        store(connection, changes, now)
        neighbours.index(connection, terms)
    compare_again(db, builder, now)
    return len(pool.new)


def compare_again(db: Database, builder: Builder, now: datetime) -> None:
    """If the rules have changed, so may the candidates that they document or contradict.

    One that a rule documents comes back to review if it has gone on recurring.
    """
    project = builder.project
    name, rules = f"rules-compared-{project.id}", digest(repr(builder.rulebook.known))
    with db.read() as connection:
        is_stale = facts.get(connection, name) != rules
        undecided = candidates.in_states(connection, project.id, UNDECIDED)
    current = {c.id: builder.compared(c) if is_stale else c for c in undecided}
    with db.read() as connection:
        citable = [id_ for id_, c in current.items() if builder.rulebook.known and may_be_cited(c)]
        evidence = observations.evidence(connection, citable)
    citer = Citer(builder.rulebook)
    for id_ in citable:
        if (cited := citer.cited(current[id_], evidence[id_])) != current[id_]:
            current[id_] = builder.compared(cited)
    changed = [(old, current[old.id]) for old in undecided if current[old.id] != old]
    with db.write() as connection:
        candidates.save(connection, (new for _, new in changed), now)
        for old, new in changed:
            if old.state is State.DOCUMENTED and new.state is not State.DOCUMENTED:
                observations.stage_candidate(connection, new.id, Stage.PENDING)
        facts.put(connection, name, rules)


def _renew_index(db: Database, project: Project) -> None:
    """Terms that another version stored would not lead a new observation to its group."""
    name = f"index-version-{project.id}"
    with db.read() as connection:
        if facts.get(connection, name) == INDEX_VERSION:
            return
        indexed = observations.in_stages(connection, project.id, [Stage.PENDING, Stage.DECIDED])
    terms = [(observation.id, index_terms(observation)) for observation in indexed]
    with db.write() as connection:
        neighbours.index(connection, terms)
        facts.put(connection, name, INDEX_VERSION)


def _pool(connection: Connection, builder: Builder) -> _Pool:
    project_id = builder.project.id
    found = observations.with_candidates(connection, project_id, [Stage.NEW])
    new = [observation for observation, _ in found]
    earlier = sum(
        count for stage, count in observations.counts(connection, project_id).items() if stage in LIVE
    )
    earlier -= len(new)
    if new and (earlier <= LOOK_AT_ALL or len(new) * 20 > earlier):
        found += observations.with_candidates(connection, project_id, [Stage.PENDING, Stage.DECIDED])
    elif new:
        found = _with_neighbours(connection, project_id, found)
    known = candidates.by_id(connection, {owner for _, owner in found if owner})
    spent = {candidate.id for candidate in known.values() if is_spent(candidate, builder.rulebook)}
    new_ids = {observation.id for observation in new}
    loose, groups = [], defaultdict(list)
    for observation, owner in found:
        if owner in known and owner not in spent:
            groups[owner].append(observation)
        elif not (owner in spent or (observation.placed and not owner)) or observation.id in new_ids:
            loose.append(observation)
    return _Pool(new, loose, groups, known, separations.of_project(connection, project_id))


def _with_neighbours(
    connection: Connection, project_id: int, new: list[tuple[Observation, str | None]]
) -> list[tuple[Observation, str | None]]:
    searches = {tuple(index_terms(observation)) for observation, _ in new}
    near = {found for terms in searches for found in neighbours.nearest(connection, project_id, terms)}
    near.update(side for pair in separations.of_project(connection, project_id) for side in pair)
    found = {o.id: (o, owner) for o, owner in (*observations.by_id(connection, near), *new)}
    for owner in {owner for _, owner in found.values() if owner}:
        found.update((o.id, (o, owner)) for o in observations.newest_of(connection, owner, _SAMPLE))
    return list(found.values())


def _changes(db: Database, builder: Builder, pool: _Pool, method: str) -> list[Regrouping]:
    owner_of = {member.id: owner for owner, members in pool.groups.items() for member in members}
    closed = {
        number
        for number, (owner, members) in enumerate(pool.groups.items())
        if is_closed(pool.candidates[owner]) or any(member.placed for member in members)
    }
    found = group(pool.loose, list(pool.groups.values()), closed=closed, apart=pool.apart, method=method)
    new_ids = {observation.id for observation in pool.new}
    touched = []
    for members in found:
        owners = {owner_of[member.id] for member in members if member.id in owner_of}
        free = [member for member in members if member.id not in owner_of]
        if len(owners) + len(free) > 1 or any(member.id in new_ids for member in members):
            touched.append((owners, free))
    with db.read() as connection:
        everyone = {owner for owners, _ in touched for owner in owners}
        evidence = observations.evidence(connection, everyone)
        created = candidates.creation_times(connection, everyone)
    return [
        merge_into_one(
            builder,
            free + [member for owner in owners for member in evidence[owner]],
            [pool.candidates[owner] for owner in owners],
            created,
        )
        for owners, free in touched
    ]


def _keeping_dismissals(db: Database, builder: Builder, changes: Sequence[Regrouping]) -> list[Regrouping]:
    """A dismissed lesson in other words may escape grouping, yet draft the same rule."""
    with db.read() as connection:
        dismissed = {c.id: c for c in candidates.in_states(connection, builder.project.id, [State.DISMISSED])}
    if not dismissed or not changes:
        return list(changes)
    index = RuleIndex([KnownRule(c.draft.lesson, id=c.id) for c in dismissed.values()])
    kept: list[Regrouping] = []
    returning: dict[str, list[Observation]] = defaultdict(list)
    for change in changes:
        owner = change.was.id if change.was else _dismissed_twin(index, change)
        if owner in dismissed and not change.absorbed:
            returning[owner] += change.members
        else:
            kept.append(change)
    with db.read() as connection:
        evidence = observations.evidence(connection, returning)
    for owner, members in returning.items():
        everyone = list({member.id: member for member in (*evidence[owner], *members)}.values())
        kept.append(Regrouping(everyone, builder.candidate(everyone, dismissed[owner]), was=dismissed[owner]))
    return kept


def _dismissed_twin(index: RuleIndex, change: Regrouping) -> str | None:
    if not change.candidate or any(member.voice is Voice.REQUEST for member in change.members):
        return None
    matches = index.matches(change.candidate.draft.lesson)
    twins = (match for match in matches if match.relation is Relation.DUPLICATE)
    return next((m.rule.id for m in twins if m.certain or m.similarity >= _SURELY_THE_SAME), None)
