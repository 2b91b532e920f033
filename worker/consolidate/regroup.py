"""Storing groups as candidates: those that a run found, and those that a reviewer corrected."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import product

from sqlalchemy import Connection

from engrain.core.errors import ChangedError, EngrainError
from engrain.core.model import UNDECIDED, Candidate, Observation, Project, State
from engrain.db import candidates, neighbours, observations, separations
from engrain.db.engine import Database
from engrain.db.observations import Stage
from engrain.worker.consolidate.build import Builder
from engrain.worker.consolidate.grouping.group import index_terms
from engrain.worker.rulebook import Rulebook, read_rulebook

# A run never splits a group, so a few of its members stand for it.
_REPRESENTATIVES = 20


@dataclass
class Regrouping:
    """One group as it should be stored."""

    members: list[Observation]
    candidate: Candidate | None
    absorbed: Sequence[Candidate] = field(default_factory=list)
    was: Candidate | None = None


def new_builder(db: Database, project: Project) -> Builder:
    with db.read() as connection:
        taken = candidates.all_ids(connection)
    return Builder(project, read_rulebook(db, project), taken)


def is_closed(candidate: Candidate) -> bool:
    """Whether a person has decided on it, even if it is back to be reworded."""
    return candidate.state not in UNDECIDED or (candidate.state is State.READY and bool(candidate.rule_id))


def is_spent(candidate: Candidate, rulebook: Rulebook) -> bool:
    """Whether its lesson starts afresh: it was archived, or its rule has gone."""
    retired = candidate.state is State.APPROVED and candidate.rule_id not in rulebook.rules
    return retired or candidate.state is State.ARCHIVED


def merge_into_one(
    builder: Builder, members: list[Observation], earlier: Collection[Candidate], created: dict[str, datetime]
) -> Regrouping:
    """A decided candidate outlives an undecided one, and otherwise the older does."""
    ranked = sorted(earlier, key=lambda c: (not is_closed(c), created[c.id], c.first_seen, c.id))
    was = ranked[0] if ranked else None
    return Regrouping(members, builder.candidate(members, was), ranked[1:], was)


def store(connection: Connection, changes: Sequence[Regrouping], now: datetime) -> None:
    for change in changes:
        for gone in (*change.absorbed, *([change.was] if change.was and not change.candidate else [])):
            observations.reassign(connection, gone.id, change.candidate.id if change.candidate else None)
            candidates.remove(connection, gone.id)
    candidates.save(connection, (change.candidate for change in changes if change.candidate), now)
    observations.assign(connection, (place for change in changes for place in _placements(change)))
    for change in changes:
        if change.was and change.was.state is State.APPROVED and change.candidate:
            candidates.announce_again(connection, change.candidate.id)


def _placements(change: Regrouping) -> Iterable[tuple[str | None, Stage, int]]:
    candidate = change.candidate
    stage = Stage.PENDING if candidate is None or candidate.state in UNDECIDED else Stage.DECIDED
    return ((candidate.id if candidate else None, stage, member.id) for member in change.members)


def split(
    db: Database,
    project: Project,
    candidate: Candidate,
    leaving: Collection[int],
    now: datetime,
    *,
    together: bool,
) -> Candidate | None:
    """Take observations out of a candidate for good, `together` or each alone. Returns what they became."""
    with db.lock(f"project-{project.id}"):
        current, members = _reload(db, candidate)
        gone, staying = [o for o in members if o.id in leaving], [o for o in members if o.id not in leaving]
        if not gone or not staying:
            raise EngrainError("Nothing was changed.", "Give the numbers of some examples, but not of all.")
        builder = new_builder(db, project)
        parted = [
            Regrouping(part, builder.candidate(part, None))
            for part in ([gone] if together else [[o] for o in gone])
        ]
        with db.write() as connection:
            store(
                connection,
                [Regrouping(staying, builder.candidate(staying, current), was=current), *parted],
                now,
            )
            pairs = product((o.id for o in gone), (o.id for o in staying[-_REPRESENTATIVES:]))
            separations.add(connection, project.id, pairs)
    return parted[0].candidate


def join(db: Database, project: Project, observation_ids: Collection[int], now: datetime) -> Candidate | None:
    """Make one candidate of these observations and of those grouped with them, as a reviewer asked.

    The caller holds the project's lock. None if there is nothing to join, or if two were decided already.
    """
    with db.read() as connection:
        found = observations.by_id(connection, observation_ids)
        earlier = candidates.by_id(connection, {candidate_id for _, candidate_id in found if candidate_id})
        groups = list(observations.evidence(connection, earlier).values())
        created = candidates.creation_times(connection, earlier)
        apart = separations.of_project(connection, project.id)
    groups += [[observation] for observation, candidate_id in found if candidate_id is None]
    members = [observation for group in groups for observation in group]
    ids = {observation.id for observation in members}
    if len(groups) < 2 or sum(map(is_closed, earlier.values())) > 1:
        return None
    change = merge_into_one(new_builder(db, project), members, earlier.values(), created)
    with db.write() as connection:
        store(connection, [change], now)
        observations.place(connection, ids)
        separations.remove(connection, project.id, ((a, b) for a, b in apart if a in ids and b in ids))
    return change.candidate


def keep_together(
    db: Database, project: Project, members: list[Observation], now: datetime
) -> Candidate | None:
    """Store observations that are known to be one lesson, with no run to group them."""
    with db.lock(f"project-{project.id}"):
        with db.write() as connection:
            observations.store(connection, project.id, ((member, 0) for member in members), now)
            found = observations.by_key(connection, project.id, members[0].source, [o.key for o in members])
            earlier = candidates.by_id(connection, {owner for _, owner in found if owner})
            created = candidates.creation_times(connection, earlier)
            known = [o for group in observations.evidence(connection, earlier).values() for o in group]
        fresh = [observation for observation, owner in found if owner is None]
        if not fresh or sum(map(is_closed, earlier.values())) > 1:
            return next(iter(earlier.values()), None)
        change = merge_into_one(new_builder(db, project), known + fresh, earlier.values(), created)
        with db.write() as connection:
            store(connection, [change], now)
            neighbours.index(connection, ((member.id, index_terms(member)) for member in fresh))
    return change.candidate


def _reload(db: Database, candidate: Candidate) -> tuple[Candidate, list[Observation]]:
    with db.read() as connection:
        current = candidates.by_id(connection, [candidate.id]).get(candidate.id)
        if current is None or current.state not in UNDECIDED:
            raise ChangedError(f"Candidate {candidate.id} was decided or merged meanwhile.")
        return current, observations.evidence(connection, [candidate.id])[candidate.id]
