"""What is kept about model calls: what was spent today, and the last failure."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from engrain.core.settings import AssistSettings
from engrain.core.text import digest
from engrain.db import facts
from engrain.db.engine import Database
from engrain.worker.model.calls import CappedError, ModelError

# Each count is kept under its day, so that it lapses at midnight.
_CALLS = "assist.calls"
_TOKENS = "assist.tokens"
_CAPPED = "assist.capped"
_ROOMS = "assist.rooms"
_FAILURE = "model.failure"


@dataclass(frozen=True)
class Spent:
    calls: int
    tokens: int


@dataclass(frozen=True)
class FailedCall:
    at: datetime
    cause: str
    fix: str
    rest: timedelta


def spent_today(db: Database, now: datetime) -> Spent:
    with db.read() as connection:
        return Spent(_count(connection, _CALLS, _day(now)), _count(connection, _TOKENS, _day(now)))


def spend(db: Database, settings: AssistSettings, now: datetime, tokens: int) -> None:
    """Count a call before it is made, so that one that fails counts too. CappedError if it may not be."""
    with db.write() as connection:
        if _count(connection, _CALLS, _day(now)) >= settings.daily_calls:
            raise _calls_capped(settings)
        if _count(connection, _TOKENS, _day(now)) + tokens <= settings.daily_tokens:
            _add(connection, _CALLS, _day(now), 1)
            _add(connection, _TOKENS, _day(now), tokens)
            return
        # Calls stop short of this cap, so the count alone does not show that it was met.
        _add(connection, _CAPPED, _day(now) + _mark(settings), 1)
    raise _tokens_capped(settings)


def cap_met(db: Database, settings: AssistSettings, now: datetime) -> CappedError | None:
    spent = spent_today(db, now)
    if spent.calls >= settings.daily_calls:
        return _calls_capped(settings)
    with db.read() as connection:
        refused = _count(connection, _CAPPED, _day(now) + _mark(settings))
    return _tokens_capped(settings) if refused or spent.tokens >= settings.daily_tokens else None


def add_tokens(db: Database, now: datetime, tokens: int) -> None:
    with db.write() as connection:
        _add(connection, _TOKENS, _day(now), tokens)


def rooms(db: Database, settings: AssistSettings, now: datetime) -> dict[str, int]:
    """For each question that proved too much for this model today, the tokens to allow it."""
    with db.read() as connection:
        return dict(facts.get(connection, _ROOMS, {}).get(_day(now) + _mark(settings), {}))


def limit_room(db: Database, settings: AssistSettings, now: datetime, question: str, tokens: int) -> None:
    limits = rooms(db, settings, now) | {question: tokens}
    with db.write() as connection:
        facts.put(connection, _ROOMS, {_day(now) + _mark(settings): limits})


def last_failure(db: Database, settings: AssistSettings) -> FailedCall | None:
    """Why the last call failed, unless the settings have changed since."""
    with db.read() as connection:
        stored = facts.get(connection, _FAILURE, {}).get(_mark(settings))
    if not stored:
        return None
    at, cause, fix, rest = stored
    return FailedCall(datetime.fromisoformat(at), cause, fix, timedelta(seconds=rest))


def note_failure(db: Database, settings: AssistSettings, now: datetime, error: ModelError | None) -> None:
    """With None, the last failure is forgotten."""
    failure = error and {
        _mark(settings): [now.isoformat(), error.cause, error.fix, error.rest.total_seconds()]
    }
    with db.write() as connection:
        facts.put(connection, _FAILURE, failure)


def resting(db: Database, settings: AssistSettings, now: datetime) -> ModelError | None:
    """The last failure again, while the model is to be left alone after it."""
    failure = last_failure(db, settings)
    return (
        ModelError(failure.cause, failure.fix) if failure and abs(now - failure.at) < failure.rest else None
    )


def _calls_capped(settings: AssistSettings) -> CappedError:
    return _capped(f"{settings.daily_calls:,} model calls", "daily_calls")


def _tokens_capped(settings: AssistSettings) -> CappedError:
    return _capped(f"{settings.daily_tokens:,} tokens", "daily_tokens")


def _capped(cap: str, setting: str) -> CappedError:
    return CappedError(
        f"Today's cap of {cap} is reached.", f"Wait until tomorrow, or raise assist.{setting}."
    )


def _count(connection: Connection, name: str, key: str) -> int:
    return int(facts.get(connection, name, {}).get(key, 0))


def _add(connection: Connection, name: str, key: str, more: int) -> None:
    facts.put(connection, name, {key: max(_count(connection, name, key) + more, 0)})


def _mark(settings: AssistSettings) -> str:
    return digest(repr(settings))


def _day(now: datetime) -> str:
    return now.astimezone().date().isoformat()
