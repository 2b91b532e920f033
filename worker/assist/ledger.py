"""What is kept about model calls: today's count, the last failure, and the answers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from engrain.core.errors import EngrainError
from engrain.core.settings import AssistSettings
from engrain.core.text import digest
from engrain.db import facts
from engrain.db.engine import Database

MOST_ANSWERS = 2000
_CALLS = "assist.calls"
_FAILURE = "assist.failure"
_ANSWERS = "assist.answers"


@dataclass(frozen=True)
class Failure:
    at: datetime
    cause: str
    fix: str
    timed_out: bool


def calls_today(db: Database, now: datetime) -> int:
    with db.read() as connection:
        return int(facts.get(connection, _CALLS, {}).get(_day(now), 0))


def spend_call(db: Database, settings: AssistSettings, now: datetime) -> bool:
    """Count a call before it is made, so that one that fails counts too. False once the cap is reached."""
    with db.write() as connection:
        made = facts.get(connection, _CALLS, {}).get(_day(now), 0)
        if made >= settings.daily_calls:
            return False
        facts.put(connection, _CALLS, {_day(now): made + 1})
    return True


def last_failure(db: Database, settings: AssistSettings) -> Failure | None:
    """Why the last call failed, unless the settings have changed since."""
    with db.read() as connection:
        stored = facts.get(connection, _FAILURE, {}).get(digest(repr(settings)))
    return Failure(datetime.fromisoformat(stored[0]), *stored[1:]) if stored else None


def note_failure(
    db: Database, settings: AssistSettings, now: datetime, error: EngrainError, *, timed_out: bool = False
) -> None:
    with db.write() as connection:
        failure = [now.isoformat(), error.cause, error.fix, timed_out]
        facts.put(connection, _FAILURE, {digest(repr(settings)): failure})


def answers(db: Database) -> dict[str, Any]:
    with db.read() as connection:
        return dict(facts.get(connection, _ANSWERS, []))


def note_answers(db: Database, new: dict[str, Any]) -> None:
    """Keep the newest answers, and forget the last failure."""
    with db.write() as connection:
        older = [pair for pair in facts.get(connection, _ANSWERS, []) if pair[0] not in new]
        facts.put(connection, _ANSWERS, [*older, *new.items()][-MOST_ANSWERS:])
        facts.put(connection, _FAILURE, None)


def _day(now: datetime) -> str:
    return now.astimezone().date().isoformat()
