"""Where the daemon's log is, and reading it back."""

import json
import os
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from engrain.core import paths
from engrain.core.text import visible

MAX_BYTES = 1 << 20
KEPT_FILES = 3  # Besides the current one.

Event = dict[str, Any]


def log_file() -> Path:
    return Path(paths.log_dir(), "daemon.log")


def last_events(count: int) -> list[Event]:
    lines: deque[bytes] = deque(maxlen=count)
    for suffix in (*(f".{number}" for number in range(KEPT_FILES, 0, -1)), ""):
        with suppress(FileNotFoundError), open(f"{log_file()}{suffix}", "rb") as file:
            lines.extend(file)
    return list(map(_event, lines))


def follow(count: int) -> Iterator[Event]:
    """The last events, then each new one as it is written, across rotations."""
    while not log_file().exists():
        time.sleep(0.25)
    earlier = True
    while True:
        with suppress(FileNotFoundError), log_file().open("rb") as file:
            if earlier:
                file.seek(0, os.SEEK_END)
                yield from last_events(count)
            earlier = rotated = False
            while not rotated:
                time.sleep(0.25)
                rotated = os.fstat(file.fileno()).st_ino != _current_inode()
                yield from map(_event, file.readlines())
        time.sleep(0.25)


def readable(event: Mapping[str, Any]) -> str:
    """An event for a terminal: one line in local time, and its traceback if it has one."""
    details = dict(event)
    when = ""
    with suppress(ValueError):
        when = f"{datetime.fromisoformat(str(details.pop('timestamp', ''))).astimezone():%Y-%m-%d %H:%M:%S}"
    level, name, trace = (details.pop(key, "") for key in ("level", "event", "exception"))
    pairs = "".join(f" {key}={json.dumps(value, ensure_ascii=False)}" for key, value in details.items())
    return visible(f"{when} {level:<7} {name} {pairs}\n{trace}".strip())


def _event(line: bytes) -> Event:
    with suppress(ValueError):
        if isinstance(event := json.loads(line), dict):
            return event
    return {"event": line.decode(errors="replace").strip()}  # Torn by a full disk.


def _current_inode() -> int | None:
    try:
        return log_file().stat().st_ino
    except FileNotFoundError:
        return None
