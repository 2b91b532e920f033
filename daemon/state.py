"""What other commands may know about the daemon. Quick to import, and it changes nothing on disk."""

import fcntl
import json
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path
from typing import Literal

from engrain.core import paths
from engrain.core.settings import Settings
from engrain.daemon.installation import code_stamp, installed_version
from engrain.db import facts, projects
from engrain.db.engine import Database

SNOOZED_UNTIL = "notify.snoozed_until"
DELIVERY_FAILURE = "notify.failure"  # Why the last notification failed, or "" if it was shown.
PROBLEMS = "daemon.problems"  # Pairs of a project's id (0 for none) and a message.


@dataclass(frozen=True)
class DaemonState:
    running: bool
    pid: int | None = None
    version: str | None = None
    outdated: bool = False  # It still runs code that has since been replaced.
    started_at: datetime | None = None


@dataclass(frozen=True)
class NotificationState:
    state: Literal["ok", "unavailable", "snoozed", "quiet", "off", "untried"]
    detail: str = ""

    @property
    def held(self) -> bool:
        """Whether the person has asked not to be told anything now."""
        return self.state in ("snoozed", "quiet", "off")


def lock_file() -> Path:
    """Locked by the running daemon, which describes itself in it."""
    return Path(paths.data_dir(), "daemon.lock")


def daemon_state() -> DaemonState:
    try:
        with lock_file().open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return _described(file.read())
    except (FileNotFoundError, NotADirectoryError):
        pass
    return DaemonState(running=False)


def _described(content: bytes) -> DaemonState:
    try:
        about = json.loads(content)
        outdated = about["version"] != installed_version() or about["stamp"] != code_stamp(about["code"])
        started_at = datetime.fromisoformat(about["started_at"])
        return DaemonState(True, about["pid"], about["version"], outdated, started_at)
    except (ValueError, KeyError, TypeError):  # It has the lock and has not written yet.
        return DaemonState(running=True)


def notification_state(db: Database, settings: Settings, now: datetime) -> NotificationState:
    if not settings.notify.enabled:
        return NotificationState("off", "notify.enabled is false")
    with db.read() as connection:
        snoozed = facts.get(connection, SNOOZED_UNTIL)
        failure = facts.get(connection, DELIVERY_FAILURE)
    if snoozed and (until := datetime.fromisoformat(snoozed)) > now:
        return NotificationState("snoozed", f"until {until.astimezone():%Y-%m-%d %H:%M}")
    if (span := settings.notify.quiet_span) and _within(now.astimezone().time(), *span):
        return NotificationState("quiet", f"until {span[1]:%H:%M}")
    if failure is None:
        return NotificationState("untried", "none sent yet")
    return NotificationState("unavailable", failure) if failure else NotificationState("ok")


def _within(moment: time, start: time, end: time) -> bool:
    return start <= moment < end if start <= end else not end <= moment < start


def daemon_problems(db: Database) -> list[str]:
    """What the running daemon cannot watch, read or run. The same may well work in a terminal."""
    if not daemon_state().running:
        return []
    with db.read() as connection:
        current = {0, *(project.id for project in projects.enabled(connection))}
        problems = facts.get(connection, PROBLEMS, [])
    return list(dict.fromkeys(message for project_id, message in problems if project_id in current))
