"""Opening OpenCode's databases. They hold credentials too, so only the three session tables can be read."""

import os
import sqlite3

from engrain.worker.agents import opencode

_TABLES = ("session", "message", "part")
_HARMLESS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
_PATIENCE_SECONDS = 1


def paths() -> list[str]:
    """Builds from other channels, such as a distribution's, each keep their own."""
    top = opencode.data_folder()
    names = sorted(os.listdir(top)) if os.path.isdir(top) else []
    names = [name for name in names if name.startswith("opencode") and name.endswith(".db")]
    named = (os.path.join(top, name) for name in (*names, os.environ.get(opencode.VARIABLE, "")))
    return [path for path in dict.fromkeys(named) if os.path.isfile(path)]


def connect(path: str) -> sqlite3.Connection:
    """Read-only. With no write-ahead log nobody has it open, and SQLite must be kept from making one."""
    real = os.path.realpath(path)
    address = "".join(f"%{byte:02x}" if byte != 47 else "/" for byte in os.fsencode(real))
    how = "mode=ro" if os.path.exists(f"{real}-wal") else "immutable=1&mode=ro"
    connection = sqlite3.connect(f"file://{address}?{how}", _PATIENCE_SECONDS, uri=True)
    connection.set_authorizer(_authorize)
    connection.text_factory = lambda data: data.decode(errors="replace")
    return connection


def _authorize(action: int, table: str | None, *_: str | None) -> int:
    is_allowed = action in _HARMLESS or (action == sqlite3.SQLITE_READ and table in _TABLES)
    return sqlite3.SQLITE_OK if is_allowed else sqlite3.SQLITE_DENY
