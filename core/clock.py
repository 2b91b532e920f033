"""The current time, and times as other tools spell them. Everything is UTC."""

import os
import re
from datetime import UTC, date, datetime, timedelta

from engrain.core.errors import EngrainError

_EPOCH_NUMBER = re.compile(r"\d{9,13}(\.\d+)?")
_YEAR_FIRST = re.compile(r"\d{4}")


def now() -> datetime:
    """The time, unless ENGRAIN_NOW fixes it."""
    fixed = os.environ.get("ENGRAIN_NOW")
    if not fixed:
        return datetime.now(UTC)
    try:
        return _in_utc(datetime.fromisoformat(fixed))
    except (ValueError, OverflowError):
        raise EngrainError(
            f"ENGRAIN_NOW is {fixed!r}, which is not an ISO time.", "Set it like 2026-03-15T12:00:00Z."
        ) from None


def credible(moment: datetime, now: datetime) -> datetime:
    """`moment`, or `now` if it lies further ahead than a time zone explains."""
    return now if moment - now > timedelta(days=1) else moment


def iso(moment: datetime, timespec: str = "seconds") -> str:
    return moment.astimezone(UTC).isoformat(timespec=timespec).replace("+00:00", "Z")


def parse_time(value: object) -> datetime | None:
    """Read a time from a JSON or YAML value: None if absent, ValueError if unclear."""
    if value is None or value == "":
        return None
    try:
        if isinstance(value, datetime):
            return _in_utc(value)
        if isinstance(value, date):
            return datetime(value.year, value.month, value.day, tzinfo=UTC)
        return _in_utc(_parse_spelling(str(value).strip()))
    except (OverflowError, OSError):
        raise ValueError("the time is out of range; write it like 2026-03-15T12:00:00Z") from None


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _parse_spelling(text: str) -> datetime:
    if text[4:5] != "-" and _EPOCH_NUMBER.fullmatch(text):
        seconds = float(text)
        return datetime.fromtimestamp(seconds / 1000 if seconds > 1e11 else seconds, UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return _parse_loosely(text)


def _parse_loosely(text: str) -> datetime:
    from dateutil import parser

    advice = "write it like 2026-03-15T12:00:00Z"
    # Two readings with different defaults and day order agree only if the text settles every part.
    day_first = not _YEAR_FIRST.match(text)
    try:
        one = parser.parse(text[:80], default=datetime(2000, 1, 1, tzinfo=UTC))
        other = parser.parse(
            text[:80], default=datetime(2004, 3, 3, tzinfo=UTC), dayfirst=day_first, yearfirst=False
        )
    except (ValueError, ArithmeticError):
        # The value is not repeated: it could be anything, a secret too.
        raise ValueError(f"the time cannot be read; {advice}") from None
    if one != other:
        raise ValueError(f"the time {text[:40]!r} is ambiguous; {advice}")
    return one
