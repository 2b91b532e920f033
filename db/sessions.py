"""The sessions that occurrences are counted against."""

from collections.abc import Mapping
from datetime import datetime

from sqlalchemy import Connection, func, select

from engrain.db.schema import observations, sessions


def note(connection: Connection, project_id: int, started: Mapping[str, datetime]) -> None:
    if rows := [(project_id, session, when.timestamp()) for session, when in started.items()]:
        connection.exec_driver_sql(
            "INSERT INTO sessions (project_id, id, started_at) VALUES (?, ?, ?)"
            " ON CONFLICT (project_id, id) DO UPDATE SET started_at = min(started_at, excluded.started_at)",
            rows,
        )


def starts(connection: Connection, project_id: int) -> dict[str, datetime]:
    """Every session known from a transcript or an observation, and when it began."""
    seen = (
        select(observations.c.session, func.min(observations.c.timestamp))
        .where(observations.c.project_id == project_id, observations.c.session.is_not(None))
        .group_by(observations.c.session)
    )
    read = select(sessions.c.id, sessions.c.started_at).where(sessions.c.project_id == project_id)
    return {session: when for query in (seen, read) for session, when in connection.execute(query)}
