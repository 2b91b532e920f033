"""What a model has read of a project's sessions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from sqlalchemy import Connection, insert, select

from engrain.db.batches import batches
from engrain.db.schema import read_lines, read_transcripts


@dataclass(frozen=True)
class UnreadFile:
    session: str
    source: str
    path: str
    size: int
    last_event: str  # Its time, as the transcript wrote it.


# A cursor that 0.1.0 stored knows only when its session began.
_UNREAD = """
    SELECT json_extract(state, '$.session'), source, path, offset,
        coalesce(json_extract(state, '$.last'), json_extract(state, '$.began'), '')
    FROM cursors LEFT JOIN read_transcripts USING (project_id, path)
    WHERE project_id = ? AND offset IS NOT size AND problem IS NULL
        AND json_extract(state, '$.understood') AND json_extract(state, '$.own_call') IS NULL
    ORDER BY path
"""


def unread_files(connection: Connection, project_id: int) -> list[UnreadFile]:
    """The transcripts that have changed since a model read them, as far as ingest has seen."""
    return [UnreadFile(*row) for row in connection.exec_driver_sql(_UNREAD, (project_id,))]


def read_marks(connection: Connection, project_id: int, marks: Iterable[str]) -> set[str]:
    """Those of these digest lines that were read."""
    query = select(read_lines.c.mark).where(read_lines.c.project_id == project_id)
    return {
        mark
        for batch in batches(marks)
        for mark in connection.scalars(query.where(read_lines.c.mark.in_(batch)))
    }


def note(connection: Connection, project_id: int, marks: Iterable[str], sizes: Mapping[str, int]) -> None:
    """Record lines as read, and files as read up to these sizes."""
    lines = [{"project_id": project_id, "mark": mark} for mark in marks]
    files = [{"project_id": project_id, "path": path, "size": size} for path, size in sizes.items()]
    for table, rows in ((read_lines, lines), (read_transcripts, files)):
        if rows:
            connection.execute(insert(table).prefix_with("OR REPLACE"), rows)
