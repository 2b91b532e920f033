"""Pairs of observations that a reviewer has put in different groups."""

from collections.abc import Iterable

from sqlalchemy import Connection, insert, select

from engrain.db.schema import separations


def add(connection: Connection, project_id: int, pairs: Iterable[tuple[int, int]]) -> None:
    rows = [{"project_id": project_id, "one": one, "other": other} for one, other in pairs]
    connection.execute(insert(separations).prefix_with("OR IGNORE"), rows)


def remove(connection: Connection, project_id: int, pairs: Iterable[tuple[int, int]]) -> None:
    if rows := [(project_id, one, other) for one, other in pairs]:
        connection.exec_driver_sql(
            "DELETE FROM separations WHERE project_id = ? AND one = ? AND other = ?", rows
        )


def of_project(connection: Connection, project_id: int) -> list[tuple[int, int]]:
    query = select(separations.c.one, separations.c.other).where(separations.c.project_id == project_id)
    return [(one, other) for one, other in connection.execute(query)]
