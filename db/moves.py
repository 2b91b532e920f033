"""A project's rows after its folder has moved."""

import json
from pathlib import Path

from sqlalchemy import Connection

from engrain.db.schema import metadata

_PATHS = {"cursors": "path", "malformed": "path", "read_transcripts": "path", "observations": "origin"}
_PATHS_IN_JSON = {
    "rules": ("places",),
    "decisions": ("files", "previous"),
    "candidates": ("matches", "citations"),
    "observations": ("files", "extra"),
}


def rewrite_paths(connection: Connection, project_id: int, old: Path, new: Path) -> None:
    run = connection.exec_driver_sql
    for table, column in _PATHS.items():
        run(
            f"UPDATE OR REPLACE {table} SET {column} = ?2 || substr({column}, length(?1) + 1)"
            f" WHERE project_id = ?3 AND substr({column}, 1, length(?1)) = ?1",
            (f"{old}/", f"{new}/", project_id),
        )
    before, after = (json.dumps(f"{path}/").removesuffix('"') for path in (old, new))
    for table, columns in _PATHS_IN_JSON.items():
        changes = ", ".join(f"{column} = replace({column}, ?1, ?2)" for column in columns)
        run(f"UPDATE {table} SET {changes} WHERE project_id = ?3", (before, after, project_id))


def absorb(connection: Connection, project_id: int, other_id: int) -> None:
    """Make the other project's rows this one's, and forget it. Where both have a row, this one's stays."""
    run = connection.exec_driver_sql
    for table in (table.name for table in metadata.sorted_tables if "project_id" in table.c):
        run(f"UPDATE OR IGNORE {table} SET project_id = ? WHERE project_id = ?", (project_id, other_id))
        run(f"DELETE FROM {table} WHERE project_id = ?", (other_id,))
    for table in ("recall_sources", "recall_entries", "recall_places", "recall_terms", "recall_totals"):
        run(f"DELETE FROM {table} WHERE project_id = ?", (other_id,))
    run("DELETE FROM projects WHERE id = ?", (other_id,))
