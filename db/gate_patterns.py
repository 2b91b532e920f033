"""The patterns that gates stop, in a file beside the database, so that most commands need not open that.

The list may hold too many, but never too few. Saving a gate deletes it and the hook writes it anew, each
under the database's write lock.
"""

import os

from engrain.db.stops import gates

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection as Driver

_SUFFIX = "-gates"
_END = "|"  # No pattern holds it, so a list that was cut short is known by its lack.


def read(database: str) -> list[str] | None:
    try:
        with open(database + _SUFFIX, "rb") as file:
            *patterns, last = file.read().decode(errors="replace").split("\n")
    except OSError:
        return None
    return patterns if last == _END else None


def renew(driver: "Driver") -> None:
    if read(database := file_of(driver)) is not None:
        return
    try:
        with driver:
            driver.execute("BEGIN IMMEDIATE")
            lines = [*(on for _, _, on, _ in gates(driver)), _END]
            with open(
                os.open(database + _SUFFIX, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb"
            ) as file:
                file.write("\n".join(lines).encode())
    except (OSError, driver.OperationalError):  # The next command tries again.
        return


def forget(database: str) -> None:
    if database and os.path.lexists(database + _SUFFIX):
        os.remove(database + _SUFFIX)


def file_of(driver: "Driver") -> str:
    """Empty for a database in memory."""
    return str(driver.execute("PRAGMA database_list").fetchone()[2])
