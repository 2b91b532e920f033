"""One process at a time does a project's model work, so that nothing is paid for twice.

A turn is a note in the database, not a lock: only other model work looks at it.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from engrain.core.model import Project
from engrain.db import facts
from engrain.db.engine import Database

_LONGEST_TURN_SECONDS = 3600  # After a crash, another process may come to have the holder's id.
_POLL_SECONDS = 0.25


@contextmanager
def turn(db: Database, project: Project, *, wait: bool) -> Iterator[bool]:
    """Yields whether it is our turn, which with `wait` it always comes to be."""
    name = _name(project)
    while not (taken := _take(db, name)) and wait:
        time.sleep(_POLL_SECONDS)
    try:
        yield taken
    finally:
        if taken:
            with db.write() as connection:
                facts.put(connection, name, None)


def is_taken(db: Database, project: Project) -> bool:
    with db.read() as connection:
        return _is_held(connection, _name(project))


def _name(project: Project) -> str:
    return f"model-turn-{project.id}"


def _is_held(connection: Connection, name: str) -> bool:
    holder, since = facts.get(connection, name, (0, 0))
    return abs(time.time() - since) < _LONGEST_TURN_SECONDS and _is_running(holder)


def _take(db: Database, name: str) -> bool:
    with db.write() as connection:
        if _is_held(connection, name):
            return False
        facts.put(connection, name, (os.getpid(), time.time()))
    return True


def _is_running(process_id: int) -> bool:
    try:
        os.kill(process_id, 0)
    except OSError:
        return False
    return True
