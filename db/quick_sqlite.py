"""SQLite's driver for the hook, without the imports that would be a tenth of its time.

The `sqlite3` package adds only date adapters to `_sqlite3`, and imports `datetime` for them. `_sqlite3`
itself imports `functools`, and so six more modules, for nothing but a cache of prepared statements.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def load_driver() -> None:
    """For a short-lived process only: its connections will keep every statement that they prepare."""
    if "functools" in sys.modules:
        return
    stand_in = sys.modules["functools"] = type(sys)("functools")
    vars(stand_in)["lru_cache"] = lambda _size: _cached
    try:
        import _sqlite3  # noqa: F401
    except AttributeError:  # A later Python wants more of it, so the next import takes the slow way.
        pass
    finally:
        del sys.modules["functools"]


def _cached(prepare: "Callable[[str], Any]") -> "Callable[[str], Any]":
    kept: dict[str, Any] = {}
    return lambda sql: kept.get(sql) or kept.setdefault(sql, prepare(sql))
