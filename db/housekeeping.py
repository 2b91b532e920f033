"""What keeps the database bounded."""

from datetime import datetime

from sqlalchemy import Connection

MOST_DECIDED_EVIDENCE = 1000

_STATEMENTS = (
    # A decided candidate that keeps recurring needs only its latest evidence.
    """UPDATE observations SET stage = 'archived', archived_at = :now WHERE id IN (
        SELECT id FROM (
            SELECT id, row_number() OVER (PARTITION BY candidate_id ORDER BY timestamp DESC, id DESC) AS place
            FROM observations WHERE project_id = :project AND stage = 'decided'
        ) WHERE place > :most)""",
    """DELETE FROM observation_terms WHERE rowid IN (
        SELECT id FROM observations WHERE project_id = :project AND stage = 'archived')""",
    # An archived observation is needed only while its file could be read again, and then only its key.
    """DELETE FROM observations WHERE project_id = :project AND stage = 'archived' AND archived_at < :expired
        AND origin LIKE '/%' AND origin NOT IN (
            SELECT path FROM cursors WHERE project_id = :project AND (offset > 0 OR fingerprint IS NULL))""",
    """UPDATE observations SET text = '', command = '', error = '', resolution = '', context = '',
        files = NULL, extra = NULL, candidate_id = NULL
        WHERE project_id = :project AND stage = 'archived' AND archived_at < :expired
        AND text || command != ''""",
    """DELETE FROM candidates WHERE project_id = :project AND state = 'archived'
        AND NOT EXISTS (SELECT 1 FROM observations WHERE candidate_id = candidates.id)""",
    """DELETE FROM separations WHERE project_id = :project AND 2 > (
        SELECT count(*) FROM observations WHERE id IN (one, other) AND stage != 'archived')""",
    "DELETE FROM malformed WHERE project_id = :project AND line IS NULL",
    "DELETE FROM sessions WHERE project_id = :project AND started_at < :now - 2 * 365 * 86400",
)


def compact(connection: Connection, project_id: int, now: datetime, expired: datetime) -> None:
    """Drop what was archived before `expired`, and whatever nothing refers to any more."""
    values = {"project": project_id, "now": now.timestamp(), "expired": expired.timestamp()}
    for statement in _STATEMENTS:
        connection.exec_driver_sql(statement, values | {"most": MOST_DECIDED_EVIDENCE})


def stored_times(connection: Connection, project_id: int) -> dict[int, float]:
    """When each pending observation was stored, by id."""
    query = "SELECT id, stored_at FROM observations WHERE project_id = ? AND stage = 'pending'"
    return {row.id: row.stored_at for row in connection.exec_driver_sql(query, (project_id,))}
