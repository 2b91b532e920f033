"""The journal: each decision, which files it touches, and how to put the rows back."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from engrain.db.schema import decisions


class Progress(StrEnum):
    WRITING = "writing"  # Found at a start, it was interrupted and is rolled back.
    DONE = "done"
    UNDOING = "undoing"  # Found at a start, it was interrupted and the decision stands.


@dataclass(frozen=True)
class Decision:
    project_id: int
    action: str
    subject: str  # The id of the candidate or rule.
    summary: str
    progress: str
    made_at: datetime
    files: list[dict[str, Any]]  # Paths only: contents stay in files, since they may hold secrets.
    previous: dict[str, Any]
    id: int = 0


def add(connection: Connection, decision: Decision) -> int:
    values = {name: value for name, value in vars(decision).items() if name != "id"}
    return connection.execute(insert(decisions).values(values)).lastrowid


def set_progress(connection: Connection, decision_id: int, progress: Progress) -> None:
    connection.execute(update(decisions).where(decisions.c.id == decision_id).values(progress=progress))


def remove(connection: Connection, decision_id: int) -> None:
    connection.execute(delete(decisions).where(decisions.c.id == decision_id))


def done(connection: Connection, project_id: int) -> list[Decision]:
    """Newest first."""
    query = select(decisions).where(
        decisions.c.project_id == project_id, decisions.c.progress == Progress.DONE
    )
    return [Decision(**row._asdict()) for row in connection.execute(query.order_by(decisions.c.id.desc()))]


def latest_id(connection: Connection, project_id: int | None = None) -> int:
    """Of one project, or of all."""
    mine = [] if project_id is None else [decisions.c.project_id == project_id]
    return connection.scalar(select(func.max(decisions.c.id)).where(*mine)) or 0


def unfinished(connection: Connection) -> list[Decision]:
    query = select(decisions).where(decisions.c.progress.in_((Progress.WRITING, Progress.UNDOING)))
    return [Decision(**row._asdict()) for row in connection.execute(query.order_by(decisions.c.id.desc()))]
