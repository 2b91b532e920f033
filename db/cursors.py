"""How far each file has been read, and what in it could not be."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, or_, select, update

from engrain.db.batches import batches
from engrain.db.schema import cursors, malformed

# These run at every append, where building a statement costs more than running it.
_AT = select(cursors).where(
    cursors.c.project_id == bindparam("project_id"),
    cursors.c.source == bindparam("source"),
    cursors.c.path.in_(bindparam("paths", expanding=True)),
)
_SAVE = insert(cursors).prefix_with("OR REPLACE")


@dataclass(frozen=True)
class Cursor:
    project_id: int
    source: str
    path: str
    offset: int = 0
    line: int = 0  # How many lines end before `offset`.
    fingerprint: str | None = None  # Of the bytes before `offset`. None: the next read starts over.
    inode: str = ""
    stamp: str = ""  # Size and times when last read. While they hold, there is nothing new.
    state: dict[str, Any] = field(default_factory=dict)
    ignored: dict[str, int] = field(default_factory=dict)
    problem: str | None = None  # Why the file cannot be read.
    warning: str | None = None


@dataclass(frozen=True)
class BadLine:
    key: str
    path: str
    line: int | None
    reason: str


def of_source(connection: Connection, project_id: int, source: str) -> dict[str, Cursor]:
    query = select(cursors).where(cursors.c.project_id == project_id, cursors.c.source == source)
    return {row.path: Cursor(**row._asdict()) for row in connection.execute(query)}


def at(connection: Connection, project_id: int, source: str, paths: Iterable[str]) -> dict[str, Cursor]:
    found: dict[str, Cursor] = {}
    for batch in batches(paths):
        rows = connection.execute(_AT, {"project_id": project_id, "source": source, "paths": batch})
        found |= {row.path: Cursor(**row._asdict()) for row in rows}
    return found


def stamps(connection: Connection, project_id: int, source: str) -> Iterator[tuple[str, str]]:
    """Each path with its stamp. Far cheaper than the whole cursors."""
    query = "SELECT path, stamp FROM cursors WHERE project_id = ? AND source = ?"
    return ((row[0], row[1]) for row in connection.exec_driver_sql(query, (project_id, source)))


def troubled(connection: Connection, project_id: int) -> list[Cursor]:
    query = select(cursors).where(
        cursors.c.project_id == project_id,
        or_(cursors.c.problem.is_not(None), cursors.c.warning.is_not(None)),
    )
    return [Cursor(**row._asdict()) for row in connection.execute(query)]


def unreadable(connection: Connection, project_id: int, sources: Collection[str]) -> list[str]:
    """The files of these sources that could not be opened, or in which nothing was understood."""
    query = select(cursors.c.path).where(
        cursors.c.project_id == project_id,
        cursors.c.source.in_(sources),
        or_(cursors.c.problem.is_not(None), func.json_extract(cursors.c.state, "$.unreadable") == 1),
    )
    return sorted(connection.scalars(query))


def ignored(connection: Connection, project_id: int) -> dict[str, int]:
    """How many entries of the files that exist now were passed over, by reason."""
    query = (
        "SELECT reason.key, sum(reason.value) FROM cursors, json_each(cursors.ignored) AS reason"
        " WHERE project_id = ? GROUP BY 1 ORDER BY 2 DESC"
    )
    return {row[0]: row[1] for row in connection.exec_driver_sql(query, (project_id,))}


def save(connection: Connection, cursor: Cursor) -> None:
    connection.execute(_SAVE, vars(cursor))


def forget(connection: Connection, cursor: Cursor) -> None:
    key = (cursors.c[name] == getattr(cursor, name) for name in ("project_id", "source", "path"))
    connection.execute(delete(cursors).where(*key))
    mark_bad_lines_gone(connection, cursor)


def distrust(connection: Connection, paths: Collection[str]) -> None:
    """Have these files read from the start, so that lines put back in them do not pass for new ones."""
    connection.execute(update(cursors).where(cursors.c.path.in_(paths)).values(fingerprint=None, stamp=""))


def restart(connection: Connection, paths: Collection[str], fingerprint: str) -> None:
    """Put the cursors of files that are now empty at their start."""
    start = {"offset": 0, "line": 0, "fingerprint": fingerprint, "stamp": "", "ignored": {}}
    connection.execute(update(cursors).where(cursors.c.path.in_(paths)).values(start))
    connection.execute(update(malformed).where(malformed.c.path.in_(paths)).values(line=None))


def add_bad_lines(connection: Connection, project_id: int, lines: Iterable[BadLine]) -> None:
    if rows := [{"project_id": project_id, **vars(line)} for line in lines]:
        connection.execute(insert(malformed).prefix_with("OR REPLACE"), rows)


def mark_bad_lines_gone(connection: Connection, cursor: Cursor) -> None:
    """They still count until the next prune, but are no longer pointed at."""
    query = "UPDATE malformed SET line = NULL WHERE project_id = ? AND path = ?"
    connection.exec_driver_sql(query, (cursor.project_id, cursor.path))


def move_bad_lines(connection: Connection, cursor: Cursor, path: str) -> None:
    in_file = (malformed.c.project_id == cursor.project_id, malformed.c.path == cursor.path)
    connection.execute(update(malformed).where(*in_file).values(path=path))


def count_bad_lines(connection: Connection, project_id: int) -> int:
    query = select(func.count()).where(malformed.c.project_id == project_id)
    return connection.execute(query).scalar_one()


def bad_lines(connection: Connection, project_id: int, limit: int | None = None) -> list[BadLine]:
    """Those that are still in their files."""
    query = (
        select(malformed.c.key, malformed.c.path, malformed.c.line, malformed.c.reason)
        .where(malformed.c.project_id == project_id, malformed.c.line.is_not(None))
        .order_by(malformed.c.path, malformed.c.line)
        .limit(limit)
    )
    return [BadLine(*row) for row in connection.execute(query)]
