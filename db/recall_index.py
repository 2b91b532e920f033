"""The recall index as the hook reads it, and the record of what was delivered.

An *entry* is one text that may be recalled, with its trigger terms. It has a *place* in each *source* that
holds it: the database, or one target's files. Global rules belong to project 0. The hook has no time to
import SQLAlchemy, so these queries take the driver's own connection.
"""

import os

from engrain.core.quick_json import parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from datetime import datetime
    from sqlite3 import Connection as Driver
    from typing import Any

    from sqlalchemy import Connection

EVERY_PROJECT = 0
DATABASE = "database"  # The source of personal and global rules.
SESSION_SECONDS = 30 * 86400  # As long as agents keep a session that can be resumed.
_LOCK_WAIT_SECONDS = 0.03
_ACCOUNT = "loaded-by"  # Begins the names of the facts that cache what an agent loads in a folder.
_FILES = " files"  # Ends a session's name in the rows that record its rule files as delivered.

LoadedFile = tuple[str, int, str]  # Its path, how many of its bytes were loaded, and its stamp at the time.

# Of a project rule's copies, one that was edited by hand wins. Any other rule's own row has the last word,
# because a decision may have been interrupted before the index caught up.
_ENTRIES = """
    SELECT id, key, rule_id, text, scope, correction, confidence, terms, signatures FROM recall_entries AS e
    WHERE {} AND CASE scope
        WHEN 'project' THEN edited OR NOT EXISTS (SELECT 1 FROM recall_entries AS other
            WHERE other.edited AND other.rule_id = e.rule_id AND other.project_id = e.project_id)
        ELSE EXISTS (SELECT 1 FROM rules INDEXED BY rules_by_id
            WHERE rules.id = rule_id AND active AND rules.text = e.text) END
"""


class Entry:
    def __init__(self, row: "tuple[Any, ...]") -> None:
        self.id: int = row[0]
        self.key: str = row[1]  # Equal for equal texts.
        self.rule_id: str = row[2]
        self.text: str = row[3]
        self.scope: str = row[4]
        self.correction = bool(row[5])
        self.confidence: float = row[6]
        self.terms = unpack(row[7])
        self.signatures = [unpack(line) for line in row[8].splitlines()]  # The errors that it fixes.


class Place:
    def __init__(self, row: "tuple[Any, ...]") -> None:
        self.serial: int = row[0]  # Rises with time, so it tells what was there when a session began.
        self.source: str = row[1]
        self.path: str = row[2]  # Empty in the database.
        self.scoped = bool(row[3])  # Its file is loaded only for certain paths.


def pack(terms: dict[str, float]) -> str:
    return " ".join(f"{term}={weight:.2g}" for term, weight in terms.items())


def unpack(packed: str) -> dict[str, float]:
    return {term: float(weight) for term, weight in (pair.split("=") for pair in packed.split())}


def open_existing(path: str) -> "Driver | None":
    """The database, if it is there and no newer than this program. It is never created or migrated."""
    import _sqlite3  # See quick_sqlite.py.

    if not os.path.isfile(path):
        return None
    quoted = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    driver = _sqlite3.connect(
        f"file:{quoted}?mode=rw", timeout=_LOCK_WAIT_SECONDS, isolation_level=None, uri=True
    )
    (revision,) = driver.execute("SELECT version_num FROM alembic_version").fetchone()
    known = os.listdir(os.path.join(os.path.dirname(__file__), "migrations", "versions"))
    if not any(name.startswith(f"r{revision}_") for name in known):
        driver.close()
        return None
    driver.execute("PRAGMA synchronous = NORMAL")
    return driver


def driver_of(connection: "Connection") -> "Driver":
    driver: Driver | None = connection.connection.driver_connection
    assert driver is not None
    return driver


def projects(driver: "Driver") -> dict[str, tuple[int, bool]]:
    """Each project's id and whether it is enabled, by path."""
    return {
        row[0]: (row[1], bool(row[2])) for row in driver.execute("SELECT path, id, enabled FROM projects")
    }


def ready_candidates(driver: "Driver", project_id: int) -> int:
    query = "SELECT count(*) FROM candidates WHERE project_id = ? AND state = 'ready'"
    return int(driver.execute(query, (project_id,)).fetchone()[0])


def stamps(driver: "Driver", project_id: int) -> dict[str, tuple[str, list[str]]]:
    """By source: the stamp that it had when it was indexed, and the paths that the stamp covers."""
    query = "SELECT name, stamp, watched FROM recall_sources WHERE project_id = ?"
    return {
        name: (stamp, os.fsdecode(watched).split("\0") if watched else [])
        for name, stamp, watched in driver.execute(query, (project_id,))
    }


def size(driver: "Driver", project_id: int) -> int:
    query = "SELECT total(size) FROM recall_sources WHERE project_id IN (?, 0)"
    return int(driver.execute(query, (project_id,)).fetchone()[0])


def holders(driver: "Driver", project_id: int, term: str, limit: int) -> list[str]:
    """The ids of the entries that have `term`. They stay strings, because most are only counted."""
    query = """SELECT group_concat(entry_id) FROM
        (SELECT entry_id FROM recall_terms WHERE project_id IN (?, 0) AND term = ? LIMIT ?)"""
    (found,) = driver.execute(query, (project_id, term, limit)).fetchone()
    return found.split(",") if found else []


def holders_by_prefix(driver: "Driver", project_id: int, prefixes: list[str]) -> dict[str, list[str]]:
    """The same for each term that begins with one of `prefixes`."""
    query = f"""SELECT term, group_concat(entry_id) FROM (VALUES {",".join(["(?)"] * len(prefixes))})
        CROSS JOIN recall_terms ON project_id IN (?, 0) AND term BETWEEN column1 AND column1 || char(0x10FFFF)
        GROUP BY term"""
    rows = driver.execute(query, (*prefixes, project_id)) if prefixes else ()
    return {term: found.split(",") for term, found in rows}


def entries(driver: "Driver", ids: list[str]) -> list[Entry]:
    chosen = f"id IN ({','.join('?' * len(ids))})"
    return [Entry(row) for row in driver.execute(_ENTRIES.format(chosen), ids)]


def always_entries(driver: "Driver", project_id: int) -> list[Entry]:
    query = _ENTRIES.format("e.always AND project_id IN (?, 0)") + " ORDER BY confidence DESC, id"
    return [Entry(row) for row in driver.execute(query, (project_id,))]


def entries_of_rule(driver: "Driver", project_id: int, rule_id: str) -> list[Entry]:
    query = _ENTRIES.format("rule_id = ? AND project_id IN (?, 0)")
    return [Entry(row) for row in driver.execute(query, (rule_id, project_id))]


def places(driver: "Driver", entry: Entry) -> list[Place]:
    query = "SELECT serial, source, path, scoped FROM recall_places WHERE entry_id = ? ORDER BY serial"
    return [Place(row) for row in driver.execute(query, (entry.id,))]


def places_of_text(driver: "Driver", project_id: int, entry: Entry) -> list[Place]:
    """Wherever the project holds the same words, as this rule or as another."""
    query = """SELECT serial, source, path, scoped FROM recall_places WHERE entry_id IN
        (SELECT id FROM recall_entries INDEXED BY recall_entries_by_key WHERE key = ? AND project_id = ?)"""
    return [Place(row) for row in driver.execute(query, (entry.key, project_id))]


def note_start(driver: "Driver", session: str, files: list[LoadedFile], now: float) -> None:
    """The agent has just loaded these files, with every place in them that is indexed so far."""
    query = "REPLACE INTO recall_sessions SELECT ?, coalesce(max(serial), 0), ? FROM recall_places"
    driver.execute(query, (session, now))
    forget_given(driver, session + _FILES)
    rows = (
        (session + _FILES, f"{os.fsencode(path).hex()} {limit} {stamp}", now) for path, limit, stamp in files
    )
    driver.executemany("REPLACE INTO recall_deliveries VALUES (?, ?, 0, ?)", rows)


def has_begun(driver: "Driver", session: str) -> bool:
    return bool(driver.execute("SELECT 1 FROM recall_sessions WHERE id = ?", (session,)).fetchone())


def loaded_files(driver: "Driver", session: str) -> list[LoadedFile]:
    rows = (key.split() for key in given(driver, session + _FILES, after_failure=False))
    return [(os.fsdecode(bytes.fromhex(path)), int(limit), stamp) for path, limit, stamp in rows]


def kept_account(driver: "Driver", name: str) -> "Any":
    """What `keep_account` was given: the stamp, the paths that it covers, and the files."""
    row = driver.execute("SELECT value FROM facts WHERE name = ?", (f"{_ACCOUNT} {name}",)).fetchone()
    return (row and parse(row[0].encode())) or ("", [], [])


def keep_account(
    driver: "Driver", name: str, stamp: str, watched: list[str], files: list[tuple[str, int]]
) -> None:
    import json
    from contextlib import suppress

    with suppress(driver.OperationalError):  # Locked, so it is worked out again next time.
        driver.execute(
            "REPLACE INTO facts VALUES (?, ?)", (f"{_ACCOUNT} {name}", json.dumps([stamp, watched, files]))
        )


def loaded_up_to(driver: "Driver", session: str) -> int:
    """The last place's serial when the session began. 0 if its start was not seen."""
    row = driver.execute("SELECT loaded_up_to FROM recall_sessions WHERE id = ?", (session,)).fetchone()
    return int(row[0]) if row else 0


def given(driver: "Driver", session: str, *, after_failure: bool) -> set[str]:
    """The keys of what the session was given: at any time, or after a failure."""
    query = "SELECT key FROM recall_deliveries WHERE session = ? AND after_failure >= ?"
    return {key for (key,) in driver.execute(query, (session, after_failure))}


def forget_given(driver: "Driver", session: str) -> None:
    driver.execute("DELETE FROM recall_deliveries WHERE session = ?", (session,))


def note_deliveries(
    driver: "Driver", project_id: int, session: str, sent: "Iterable[Entry]", after_failure: bool, now: float
) -> None:
    count = """INSERT INTO recall_totals VALUES (?, ?, 1, ?)
        ON CONFLICT (project_id, rule_id) DO UPDATE SET count = count + 1, last_at = excluded.last_at"""
    for entry in sent:
        driver.execute(count, (project_id, entry.rule_id, now))
        if session:
            row = (session, entry.key, after_failure, now)
            driver.execute("REPLACE INTO recall_deliveries VALUES (?, ?, ?, ?)", row)


def recall_counts(connection: "Connection", project_id: int) -> dict[str, int]:
    """How often the hook has given each rule in this project, by rule id."""
    query = "SELECT rule_id, count FROM recall_totals WHERE project_id = ?"
    return dict(driver_of(connection).execute(query, (project_id,)))


def forget_old_sessions(connection: "Connection", now: "datetime") -> None:
    """Keep the record bounded. A count stays for as long as its rule does."""
    driver, oldest = driver_of(connection), (now.timestamp() - SESSION_SECONDS,)
    driver.execute("DELETE FROM facts WHERE name LIKE ?", (f"{_ACCOUNT} %",))
    driver.execute("DELETE FROM recall_sessions WHERE seen_at < ?", oldest)
    driver.execute("DELETE FROM recall_deliveries WHERE given_at < ?", oldest)
    driver.execute(
        """DELETE FROM recall_totals WHERE last_at < ?
        AND rule_id NOT IN (SELECT id FROM rules UNION SELECT rule_id FROM recall_entries)""",
        oldest,
    )
