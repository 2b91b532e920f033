"""Pausing notifications for a while."""

import re
from datetime import datetime, timedelta

from engrain.daemon.state import SNOOZED_UNTIL
from engrain.db import facts
from engrain.db.engine import Database

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_UNITS = {"seconds": 1, "secs": 1, "minutes": _MINUTE, "mins": _MINUTE, "hours": _HOUR, "hrs": _HOUR}
_UNITS |= {"days": _DAY, "weeks": 7 * _DAY}
_PART = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?([a-z]{1,7}) ?")


def parse_duration(text: str) -> timedelta | None:
    """Read "30m", "1h30m" or "2 days". A bare number is minutes; "off" and zero end a snooze, as None."""
    words = text.strip().lower()
    if words == "off":
        return None
    words += "m" if words.isdigit() else ""
    parts = [(float(number), _unit(name)) for number, name in _PART.findall(words)]
    if not parts or _PART.sub("", words) or not all(unit for _, unit in parts):
        raise ValueError(f"{text[:40]!r} is not a duration. Write it like 30m, 2h, 1d or 1w, or off.")
    seconds = sum(number * unit for number, unit in parts)
    if seconds > 366 * _DAY:
        raise ValueError("A snooze lasts a year at most. For longer, set notify.enabled to false.")
    return timedelta(seconds=seconds) or None


def snooze_until(db: Database, moment: datetime | None) -> None:
    with db.write() as connection:
        facts.put(connection, SNOOZED_UNTIL, moment and moment.isoformat())


def _unit(name: str) -> int:
    return next((seconds for unit, seconds in _UNITS.items() if unit.startswith(name)), 0)
