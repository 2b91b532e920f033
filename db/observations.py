"""Observations."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from engrain.core.clock import credible
from engrain.core.model import Observation, Type, Voice
from engrain.db.batches import batches
from engrain.db.schema import observations, projects


class Stage(StrEnum):
    NEW = "new"  # Not consolidated yet.
    PENDING = "pending"
    DECIDED = "decided"
    ARCHIVED = "archived"  # Kept so that reading its file again does not bring it back.


PENDING = (Stage.NEW, Stage.PENDING)
LIVE = (*PENDING, Stage.DECIDED)

_FIELDS = tuple(Observation.__dataclass_fields__)
_TYPES = {member.value: member for member in Type}
_VOICES = {member.value: member for member in Voice}

# Driver SQL, because this is the hot path of a bulk read. A null copy means "after all the others".
# An entry that is read again may have recurred since, or found its fix.
_STORE = """
    INSERT INTO observations (
        project_id, source, key, copy, stage, stored_at, type, voice, category, text, command, error,
        resolution, context, topic, origin, files, extra, session, source_id, count, timestamp)
    VALUES (?1, ?2, ?3, coalesce(?4, (
        SELECT max(copy) + 1 FROM observations WHERE project_id = ?1 AND source = ?2 AND key = ?3), 0),
        'new', ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21)
    ON CONFLICT (project_id, source, key, copy) DO UPDATE
        SET count = max(count, excluded.count), timestamp = max(timestamp, excluded.timestamp),
            stage = 'new', archived_at = NULL,
            candidate_id = CASE WHEN stage != 'archived' THEN candidate_id END,
            (text, command, error, resolution, context, files, extra) = (?9, ?10, ?11, ?12, ?13, ?16, ?17)
        WHERE excluded.count > count OR (resolution = '' AND ?12 != '' AND stage != 'archived')
"""


def store(
    connection: Connection, project_id: int, found: Iterable[tuple[Observation, int | None]], now: datetime
) -> int:
    """Add observations, each with its position among identical entries. Returns how many were new."""
    stored_at = now.timestamp()
    rows = [
        (
            project_id, o.source, o.key, copy, stored_at, str(o.type), str(o.voice), o.category, o.text,
            o.command, o.error, o.resolution, o.context, o.topic, o.origin,
            json.dumps(o.files) if o.files else None, json.dumps(o.extra, default=str) if o.extra else None,
            o.session, o.source_id, o.count, credible(o.timestamp or now, now).timestamp(),
        )
        for o, copy in found
    ]  # fmt: skip
    return connection.exec_driver_sql(_STORE, rows).rowcount if rows else 0


def counts(connection: Connection, project_id: int) -> dict[Stage, int]:
    query = select(observations.c.stage, func.count()).where(observations.c.project_id == project_id)
    found = {row[0]: row[1] for row in connection.execute(query.group_by(observations.c.stage))}
    return {stage: found.get(stage, 0) for stage in Stage}


def count_new(connection: Connection, project_id: int) -> int:
    return connection.execute(select(func.count()).where(*_in_stages(project_id, [Stage.NEW]))).scalar_one()


def new_by_project(connection: Connection) -> dict[int, int]:
    # Naming the projects lets SQLite use the index, whose first column they are.
    new = (observations.c.project_id.in_(select(projects.c.id)), observations.c.stage == Stage.NEW)
    query = select(observations.c.project_id, func.count()).where(*new).group_by(observations.c.project_id)
    return {row[0]: row[1] for row in connection.execute(query)}


def any_pending(connection: Connection, project_id: int, sources: Sequence[str]) -> bool:
    query = select(observations.c.id).where(
        *_in_stages(project_id, PENDING), observations.c.source.in_(sources)
    )
    return connection.execute(query.limit(1)).first() is not None


def in_stages(connection: Connection, project_id: int, stages: Sequence[Stage]) -> list[Observation]:
    return [observation for observation, _ in load(connection, *_in_stages(project_id, stages))]


def with_candidates(
    connection: Connection, project_id: int, stages: Sequence[Stage]
) -> list[tuple[Observation, str | None]]:
    return load(connection, *_in_stages(project_id, stages))


def by_id(
    connection: Connection, ids: Iterable[int], stages: Sequence[Stage] = LIVE
) -> list[tuple[Observation, str | None]]:
    staged = observations.c.stage.in_(stages)
    return [
        found for batch in batches(ids) for found in load(connection, observations.c.id.in_(batch), staged)
    ]


def by_key(
    connection: Connection, project_id: int, source: str, keys: Sequence[str]
) -> list[tuple[Observation, str | None]]:
    same = (observations.c.project_id == project_id, observations.c.source == source)
    return load(connection, *same, observations.c.key.in_(keys), observations.c.stage.in_(LIVE))


def forget(connection: Connection, project_id: int, source: str, key: str) -> None:
    same = (observations.c.project_id == project_id, observations.c.source == source)
    connection.execute(delete(observations).where(*same, observations.c.key == key))


def newest_from(connection: Connection, project_id: int, source: str, limit: int) -> list[Observation]:
    return _newest(
        connection, limit, observations.c.project_id == project_id, observations.c.source == source
    )


def lone(connection: Connection, project_id: int, sources: Sequence[str], limit: int) -> list[Observation]:
    """The newest of those that a run left in no candidate, and that nobody put apart."""
    free = (observations.c.candidate_id.is_(None), ~observations.c.placed, observations.c.source.in_(sources))
    return _newest(connection, limit, *_in_stages(project_id, [Stage.PENDING]), *free)


def evidence(
    connection: Connection, candidate_ids: Iterable[str], stages: Sequence[Stage] = LIVE
) -> defaultdict[str, list[Observation]]:
    """Each candidate's observations, oldest first."""
    found = defaultdict(list)
    for batch in batches(candidate_ids):
        chosen = (observations.c.candidate_id.in_(batch), observations.c.stage.in_(stages))
        for observation, candidate_id in load(connection, *chosen):
            found[str(candidate_id)].append(observation)
    return found


def newest_of(connection: Connection, candidate_id: str, limit: int) -> list[Observation]:
    return _newest(
        connection, limit, observations.c.candidate_id == candidate_id, observations.c.stage.in_(LIVE)
    )


def _newest(connection: Connection, limit: int, *conditions: ColumnElement[bool]) -> list[Observation]:
    ids = select(observations.c.id).where(*conditions).order_by(observations.c.id.desc()).limit(limit)
    return [observation for observation, _ in load(connection, observations.c.id.in_(ids))]


def load(connection: Connection, *conditions: ColumnElement[bool]) -> list[tuple[Observation, str | None]]:
    """Matching observations, oldest first, each with its candidate's id."""
    query = select(*(observations.c[name] for name in _FIELDS), observations.c.candidate_id)
    rows = connection.execute(query.where(*conditions).order_by(observations.c.timestamp, observations.c.id))
    return [(_observation(row[:-1]), row[-1]) for row in rows]


def assign(connection: Connection, placements: Iterable[tuple[str | None, Stage, int]]) -> None:
    """Give observations (candidate id, stage), by id."""
    if rows := [(candidate_id, str(stage), id_) for candidate_id, stage, id_ in placements]:
        connection.exec_driver_sql("UPDATE observations SET candidate_id = ?, stage = ? WHERE id = ?", rows)


def place(connection: Connection, ids: Iterable[int]) -> None:
    """Keep offline grouping from moving these."""
    for batch in batches(ids):
        connection.execute(update(observations).where(observations.c.id.in_(batch)).values(placed=True))


def reassign(connection: Connection, old_id: str, new_id: str | None) -> None:
    query = update(observations).where(observations.c.candidate_id == old_id)
    connection.execute(query.values(candidate_id=new_id))


def stage_candidate(connection: Connection, candidate_id: str, stage: Stage) -> None:
    """Move a candidate's consolidated observations between pending and decided."""
    query = update(observations).where(
        observations.c.candidate_id == candidate_id, observations.c.stage.in_((Stage.PENDING, Stage.DECIDED))
    )
    connection.execute(query.values(stage=stage))


def set_archived(connection: Connection, ids: Iterable[int], when: datetime | None) -> None:
    """Archive observations, or with None bring them back for the next consolidation."""
    values = {"stage": Stage.ARCHIVED if when else Stage.NEW, "archived_at": when}
    for batch in batches(ids):
        connection.execute(update(observations).where(observations.c.id.in_(batch)).values(values))


def _in_stages(project_id: int, stages: Sequence[Stage]) -> tuple[ColumnElement[bool], ...]:
    return observations.c.project_id == project_id, observations.c.stage.in_(stages)


def _observation(values: Sequence[Any]) -> Observation:
    observation = Observation(*values)
    observation.type, observation.voice = _TYPES[observation.type], _VOICES[observation.voice]
    observation.files, observation.extra = tuple(observation.files or ()), observation.extra or {}
    return observation
