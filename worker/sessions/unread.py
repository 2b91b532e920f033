"""Which sessions a model has yet to read, when that is due, and which nobody can. Light to import."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from engrain.core.agents import AGENTS
from engrain.core.model import Project
from engrain.core.text import plural
from engrain.db import cursors, facts, reads
from engrain.db.engine import Database
from engrain.db.reads import UnreadFile

ENOUGH_SESSIONS = 10
_AT_LEAST_EVERY = timedelta(days=1)
_QUIET = timedelta(minutes=30)  # No client records the end of a session.
_LONG_AGO = datetime.fromtimestamp(0, UTC)


@dataclass(frozen=True)
class UnreadSession:
    id: str
    files: list[UnreadFile]  # Its own, and those of its sub-agents.
    last_event: datetime

    def is_finished(self, now: datetime) -> bool:
        return may_be_finished(self.last_event, now)


def may_be_finished(active_at: datetime, now: datetime) -> bool:
    return abs(now - active_at) >= _QUIET


def unread_sessions(db: Database, project: Project) -> list[UnreadSession]:
    """The most recent first."""
    from engrain.worker.sessions.transcript import moment

    files = defaultdict(list)
    with db.read() as connection:
        for file in reads.unread_files(connection, project.id):
            files[file.session].append(file)
    sessions = (
        UnreadSession(id_, own, max(moment(file.last_event) or _LONG_AGO for file in own))
        for id_, own in files.items()
    )
    return sorted(sessions, key=lambda session: (session.last_event, session.id), reverse=True)


def unread_ids(db: Database, project: Project) -> set[str]:
    with db.read() as connection:
        return {file.session for file in reads.unread_files(connection, project.id)}


def unreadable_files(db: Database, project: Project) -> list[str]:
    """The transcripts that were found, but are damaged, locked away or in a format that we do not know."""
    with db.read() as connection:
        return cursors.unreadable(connection, project.id, AGENTS) if project.transcripts else []


def unreadable_line(paths: list[str]) -> str:
    return (
        f"{plural(len(paths), 'transcript')} could not be read{', such as' if paths[1:] else ':'} {paths[0]}"
    )


def reading_is_due(db: Database, project: Project, now: datetime) -> bool:
    finished = sum(session.is_finished(now) for session in unread_sessions(db, project))
    with db.read() as connection:
        last = facts.get(connection, f"last-read-{project.id}")
    since = datetime.fromtimestamp(last, UTC) if last else project.enabled_at or _LONG_AGO
    return finished >= (1 if abs(now - since) >= _AT_LEAST_EVERY else ENOUGH_SESSIONS)


def note_reading(connection: Connection, project: Project, now: datetime) -> None:
    facts.put(connection, f"last-read-{project.id}", now.timestamp())
