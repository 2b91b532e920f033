"""OpenCode's sessions as if each were a file, named `<database>/<session>`, with one line for each part."""

import json
import os
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from engrain.core.errors import EngrainError
from engrain.core.source import Status
from engrain.worker.agents.opencode import database

_SETTLED_SECONDS = 0.05  # A file changed more recently may change again within the same time stamp.
_BYTES_PER_PART = 500
_LATELY_MILLISECONDS = 60_000
_MOST_IDLE_PARTS = 200  # A command's row stays among the newest while it runs, and then changes.

_SESSIONS = "SELECT id, parent_id, directory FROM session ORDER BY id"
_SESSION = "SELECT * FROM session WHERE id = ?"
_PLACE = "SELECT parent_id, directory FROM session WHERE id = ?"
_NEWEST_PARTS = "SELECT session_id, coalesce(time_updated + 0, 0) FROM part ORDER BY rowid DESC"
# Rows change in place, but only the newest do.
_STATUS = """
    SELECT (SELECT count(*) FROM part WHERE session_id = ?1),
        (SELECT time_updated FROM session WHERE id = ?1),
        (SELECT total(time_updated) FROM (
            SELECT time_updated FROM part WHERE session_id = ?1 ORDER BY rowid DESC LIMIT 20))
"""
# Most bytes are what tools have read and written, which never leave the database.
_PARTS = """
    WITH parts AS (
        SELECT part.id, message_id, message.time_created AS time, part.data, message.data AS about,
            CASE WHEN json_valid(part.data) AND json_valid(message.data)
                THEN coalesce(json_extract(part.data, '$.type'), '') END AS type
        FROM part JOIN message ON message.id = message_id WHERE part.session_id = ?
    )
    SELECT CASE WHEN type IS NULL THEN 'damaged part ' || id ELSE json_object(
        'time', time,
        'role', json_extract(about, '$.role'),
        'summary', json_type(about, '$.summary') = 'true',
        'part', CASE
            WHEN type = 'text' THEN json(data)
            WHEN type != 'tool' THEN json_object('type', type)
            WHEN json_extract(data, '$.tool') = 'bash' THEN json_remove(data, '$.state.time.compacted')
            ELSE json_remove(data, '$.state.output', '$.state.metadata', '$.state.attachments',
                '$.state.time', '$.state.input.content', '$.state.input.patchText',
                '$.state.input.oldString', '$.state.input.newString')
        END) END
    FROM parts
    WHERE CASE WHEN type IS NULL THEN 1
        WHEN type = 'tool'
            THEN coalesce(json_extract(data, '$.state.status'), '') NOT IN ('pending', 'running')
        ELSE type NOT IN ('step-start', 'step-finish', 'reasoning', 'snapshot', 'patch') END
    ORDER BY time, message_id, id
"""


class Session(NamedTuple):
    path: str
    parent: str | None
    folder: str


@dataclass
class _Snapshot:
    """What a database held while its files were as `stamp` says. Opening it would wake their watcher."""

    stamp: str
    # Each is filled when it is first needed.
    sessions: list[Session] | None = None
    latest: list[Session] | None = None
    statuses: dict[str, Status] = field(default_factory=dict)


_snapshots: dict[str, _Snapshot] = {}


def sessions() -> Iterator[Session]:
    """A database that cannot be read stands for its sessions, as one with no folder."""
    for path in database.paths():
        snapshot = _snapshot(path)
        if snapshot.sessions is None:
            with suppress(EngrainError), _opened(path) as connection:
                snapshot.sessions = _sessions_in(path, connection)
        yield from [Session(path, None, "")] if snapshot.sessions is None else snapshot.sessions


def latest_sessions(file: str) -> list[Session] | None:
    """Those that were written to last, found without reading the others. None if it cannot be read."""
    snapshot = _snapshot(file)
    if snapshot.latest is None:
        with suppress(EngrainError), _opened(file) as connection:
            found = (_session(file, id_, connection) for id_ in _written_last(connection))
            snapshot.latest = list(filter(None, found))
    return snapshot.latest


def statuses(paths: Collection[str]) -> dict[str, Status]:
    found: dict[str, Status] = {}
    for file in database.paths() if paths else ():
        snapshot = _snapshot(file)
        known, ours = snapshot.statuses, [path for path in paths if os.path.dirname(path) == file]
        if missing := [path for path in ours if path not in known]:
            with suppress(EngrainError), _opened(file) as connection:
                for path in missing:
                    row = connection.execute(_STATUS, (os.path.basename(path),)).fetchone()
                    known[path] = Status(str(row), row[0] * _BYTES_PER_PART)
        # Whatever has no status is read, which reports the cause.
        found |= {
            path: known.get(path, Status("?", 0)) for path in paths if file in (path, os.path.dirname(path))
        }
    return found


def as_lines(path: Path) -> bytes:
    file = str(path) if path.is_file() else str(path.parent)
    with _opened(file) as connection:
        if path.is_file():
            _sessions_in(file, connection)  # It stands for sessions that could not be listed: this says why.
        if path.is_file() or not (session := _session(file, path.name, connection)):
            raise FileNotFoundError(path)
        root, parent, seen = path.name, session.parent, {path.name}
        while parent and parent not in seen and (above := _session(file, parent, connection)):
            seen.add(root := parent)
            parent = above.parent
        connection.row_factory = sqlite3.Row
        row = dict(connection.execute(_SESSION, (path.name,)).fetchone() or {})
        # `opencode run` has nobody to ask, and marks its sessions so.
        headless = all(f'"{name}"' in str(row.get("permission")) for name in ("question", "plan_enter"))
        header = {"session": root, "main": not row.get("parent_id"), "cwd": session.folder}
        lines = [json.dumps(header | {"headless": headless})]
        lines += (line for (line,) in connection.execute(_PARTS, (path.name,)))
    return "".join(f"{line}\n" for line in lines).encode()


def _snapshot(file: str) -> _Snapshot:
    stamp = _stamp(file)
    if not stamp or file not in _snapshots or _snapshots[file].stamp != stamp:
        _snapshots[file] = _Snapshot(stamp)
    return _snapshots[file]


def _sessions_in(file: str, connection: sqlite3.Connection) -> list[Session]:
    rows = connection.execute(_SESSIONS) if os.path.getsize(file) else ()
    return [Session(f"{file}/{id_}", parent, str(folder)) for id_, parent, folder in rows]


def _session(file: str, id_: str, connection: sqlite3.Connection) -> Session | None:
    row = connection.execute(_PLACE, (id_,)).fetchone()
    return Session(f"{file}/{id_}", row[0], str(row[1])) if row else None


def _written_last(connection: sqlite3.Connection) -> list[str]:
    """No index orders the parts by time, so they are read from the end until they are old."""
    updated, newest, idle = dict[str, float](), 0.0, 0
    with closing(connection.execute(_NEWEST_PARTS)) as parts:
        for session, when in parts:
            newest, updated[session] = max(newest, when), max(updated.get(session, 0), when)
            if (idle := idle + (newest - when > _LATELY_MILLISECONDS)) >= _MOST_IDLE_PARTS:
                break
    return [session for session, when in updated.items() if newest - when <= _LATELY_MILLISECONDS]


def _stamp(file: str) -> str:
    """Empty while the files may change unnoticed."""
    found = []
    for path in (file, f"{os.path.realpath(file)}-wal"):
        with suppress(OSError):
            status = os.stat(path)
            if abs(time.time() - status.st_mtime) < _SETTLED_SECONDS:
                return ""
            found.append((status.st_ino, status.st_size, status.st_mtime_ns))
    return str(found)


@contextmanager
def _opened(file: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(database.connect(file)) as connection:
            yield connection
    except sqlite3.Error as error:
        fix = "If OpenCode itself can open it, upgrade engrain."
        raise EngrainError(f"{file} cannot be read as OpenCode's database: {error}.", fix) from None
