"""Rules as they were approved. For what the project's files say now, see `worker.rulebook`."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, or_, select

from engrain.core.model import Rule, Scope, Type
from engrain.db import gate_patterns
from engrain.db.recall_index import driver_of
from engrain.db.schema import gate_from, rules

_FIELDS = tuple(Rule.__dataclass_fields__)


def of_project(connection: Connection, project_id: int) -> list[Rule]:
    """The project's own rules and the global ones, retired ones too, oldest first."""
    query = select(rules).where(_reaching(project_id)).order_by(rules.c.approved_at, rules.c.number)
    return [_rule(row._asdict()) for row in connection.execute(query)]


def save(connection: Connection, project_id: int, changed: Iterable[Rule]) -> None:
    if rows := [vars(rule) for rule in changed]:
        remove(connection, project_id, (row["id"] for row in rows))
        connection.execute(insert(rules), rows)
        if any(row["gate"] for row in rows):
            gate_patterns.forget(gate_patterns.file_of(driver_of(connection)))


def remove(connection: Connection, project_id: int, ids: Iterable[str]) -> None:
    if rows := [{"rule_id": rule_id} for rule_id in ids]:
        # "+ 0" keeps SQLite on the index of ids, rather than on that of projects.
        reaching = or_(rules.c.project_id + 0 == project_id, (rules.c.project_id + 0).is_(None))
        connection.execute(delete(rules).where(rules.c.id == bindparam("rule_id"), reaching), rows)


def to_json(rule: Rule) -> dict[str, Any]:
    return asdict(rule) | {"approved_at": rule.approved_at.isoformat()}


def from_json(stored: dict[str, Any]) -> Rule:
    approved_at = datetime.fromisoformat(stored["approved_at"])
    return _rule(stored | {"approved_at": approved_at, "gate": gate_from(stored.get("gate"))})


def _reaching(project_id: int) -> ColumnElement[bool]:
    return or_(rules.c.project_id == project_id, rules.c.project_id.is_(None))


def _rule(stored: Mapping[str, Any]) -> Rule:
    values = {name: stored[name] for name in _FIELDS}
    values.update(scope=Scope(stored["scope"]), type=Type(stored["type"]), globs=tuple(stored["globs"]))
    return Rule(**values)
