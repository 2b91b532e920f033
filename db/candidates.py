"""Candidates, and whether the person has been told about each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, or_, select, update
from sqlalchemy.dialects.sqlite import insert

from engrain.core.model import Candidate, Citation, Draft, Gate, KnownRule, Match, Relation, State, Type
from engrain.db.batches import batches
from engrain.db.schema import candidates

_FIELDS = tuple(Candidate.__dataclass_fields__)


@dataclass(frozen=True)
class Unannounced:
    candidate: Candidate
    notified: bool  # True if only its reminder is due.


def in_states(connection: Connection, project_id: int, states: Sequence[State]) -> list[Candidate]:
    return _load(connection, candidates.c.project_id == project_id, candidates.c.state.in_(states))


def by_id(connection: Connection, ids: Iterable[str]) -> dict[str, Candidate]:
    return {c.id: c for batch in batches(ids) for c in _load(connection, candidates.c.id.in_(batch))}


def starting_with(connection: Connection, prefix: str) -> list[Candidate]:
    return _load(connection, candidates.c.id.startswith(prefix, autoescape=True))


def linked(connection: Connection, shared: str | None = None) -> list[Candidate]:
    """Those of one lesson that several projects share, or of every such lesson."""
    return _load(connection, candidates.c.shared == shared if shared else candidates.c.shared.is_not(None))


def of_other_projects(connection: Connection, project_id: int, limit: int) -> list[Candidate]:
    """The most recent ones elsewhere that have not been turned down."""
    wanted = candidates.c.state.not_in((State.DISMISSED, State.ARCHIVED))
    recent = select(candidates.c.id).where(candidates.c.project_id != project_id, wanted)
    return _load(connection, candidates.c.id.in_(recent.order_by(candidates.c.last_seen.desc()).limit(limit)))


def all_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(candidates.c.id)))


def creation_times(connection: Connection, ids: Iterable[str]) -> dict[str, datetime]:
    query = select(candidates.c.id, candidates.c.created_at)
    return {
        i: at
        for batch in batches(ids)
        for i, at in connection.execute(query.where(candidates.c.id.in_(batch)))
    }


def counts(connection: Connection, project_id: int) -> dict[State, int]:
    query = select(candidates.c.state, func.count()).where(candidates.c.project_id == project_id)
    found = {row[0]: row[1] for row in connection.execute(query.group_by(candidates.c.state))}
    return {state: found.get(state, 0) for state in State}


def save(connection: Connection, changed: Iterable[Candidate], now: datetime) -> None:
    statement = insert(candidates)
    upsert = statement.on_conflict_do_update(
        index_elements=["id"], set_={name: statement.excluded[name] for name in _FIELDS if name != "id"}
    )
    for batch in batches(changed):
        connection.execute(upsert, [_values(candidate) | {"created_at": now} for candidate in batch])


def set_state(connection: Connection, candidate_id: str, state: State, rule_id: str | None) -> None:
    query = update(candidates).where(candidates.c.id == candidate_id)
    connection.execute(query.values(state=state, rule_id=rule_id))


def set_gate(connection: Connection, candidate_id: str, gate: Gate | None) -> None:
    connection.execute(update(candidates).where(candidates.c.id == candidate_id).values(gate=gate))


def remove(connection: Connection, candidate_id: str) -> None:
    connection.execute(delete(candidates).where(candidates.c.id == candidate_id))


def unannounced(connection: Connection, remind_before: datetime) -> list[Unannounced]:
    """Ready candidates that nobody was told about, or was told about once, before `remind_before`."""
    query = select(candidates).where(
        candidates.c.state == State.READY,
        candidates.c.reminded_at.is_(None),
        or_(candidates.c.notified_at.is_(None), candidates.c.notified_at <= remind_before),
    )
    return [Unannounced(_candidate(row), row.notified_at is not None) for row in connection.execute(query)]


def mark_announced(connection: Connection, ids: Iterable[str], now: datetime) -> None:
    """Record a notification: the first for some candidates, the one reminder for others."""
    for batch in batches(ids):
        chosen = update(candidates).where(candidates.c.id.in_(batch))
        connection.execute(chosen.where(candidates.c.notified_at.is_not(None)).values(reminded_at=now))
        connection.execute(chosen.where(candidates.c.notified_at.is_(None)).values(notified_at=now))


def announce_again(connection: Connection, candidate_id: str) -> None:
    query = update(candidates).where(candidates.c.id == candidate_id)
    connection.execute(query.values(notified_at=None, reminded_at=None))


def _load(connection: Connection, *conditions: ColumnElement[bool]) -> list[Candidate]:
    return [_candidate(row) for row in connection.execute(select(candidates).where(*conditions))]


def _values(candidate: Candidate) -> dict[str, Any]:
    matches = [
        vars(match) | {"rule": vars(match.rule) | {"path": match.rule.path and str(match.rule.path)}}
        for match in candidate.matches
    ]
    citations = list(map(vars, candidate.citations))
    return vars(candidate) | {"draft": vars(candidate.draft), "matches": matches, "citations": citations}


def _candidate(row: Row[Any]) -> Candidate:
    stored = row._mapping
    values = {name: stored[name] for name in _FIELDS}
    values.update(
        state=State(row.state),
        type=Type(row.type),
        draft=Draft(**_with_tuples(row.draft)),
        matches=tuple(map(_match, row.matches)),
        citations=tuple(Citation(**stored) for stored in row.citations),
    )
    return Candidate(**values)


def _match(stored: dict[str, Any]) -> Match:
    rule = KnownRule(**_with_tuples(stored["rule"]))
    rule = replace(rule, path=Path(rule.path) if rule.path else None)
    return replace(Match(**stored), rule=rule, relation=Relation(stored["relation"]))


def _with_tuples(stored: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}
