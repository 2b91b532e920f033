"""Opening the database, which the daemon, the worker and the command line use at once."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import cache
from pathlib import Path

from sqlalchemy import Connection, QueuePool, StaticPool, create_engine
from sqlalchemy.exc import DBAPIError

from engrain.core import paths
from engrain.core.errors import BusyError, DamagedError, EngrainError
from engrain.core.files import private_dir
from engrain.core.locks import file_lock
from engrain.db import backups

_MIGRATIONS = Path(__file__).parent / "migrations"
_BUSY_SECONDS = 30
_OLDEST_SQLITE = (3, 26)
_HAS_REVISION = "SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"


class Database:
    """Transactions and locks. With no path it lives in memory.

    Work that is handed a `dry_run` database changes no file, takes no lock and asks no model.
    """

    def __init__(self, path: Path | None, *, read_only: bool = False, dry_run: bool = False) -> None:
        _require_capable_sqlite()
        self.dry_run = dry_run
        self.path = path
        self._read_only = read_only
        self._inode = path.stat().st_ino if path else 0
        self._engine = create_engine(
            "sqlite://",
            creator=self._connect,
            # Last in, first out: one connection does all the work, and so knows which commits were ours.
            **({"poolclass": QueuePool, "pool_use_lifo": True} if path else {"poolclass": StaticPool}),
            isolation_level="AUTOCOMMIT",
            hide_parameters=True,
        )

    def read(self) -> AbstractContextManager[Connection]:
        """A consistent snapshot. It never waits for a writer."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[Connection]:
        # A plain BEGIN that reads first fails at once if another process commits meanwhile.
        return self._transaction("BEGIN IMMEDIATE")

    def lock(self, name: str, timeout: float = 120) -> AbstractContextManager[object]:
        if self.path is None:
            return nullcontext()
        return file_lock(private_dir(self.path.parent / "locks") / name, timeout)

    def for_dry_run(self) -> "Database":
        """The same rows in memory."""
        copy = Database(None, dry_run=True)
        with self._driver() as source, copy._driver() as target:
            source.backup(target)
        return copy

    def revision(self) -> str | None:
        with self.read() as connection:
            # Not PRAGMA table_info: in old SQLite, that misses what another process has just created.
            if not connection.exec_driver_sql(_HAS_REVISION).first():
                return None
            return connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()

    def was_replaced(self) -> bool:
        """Whether the file was deleted or set aside since we opened it."""
        return self.path is not None and (not self.path.exists() or self.path.stat().st_ino != self._inode)

    def was_written_by_others(self) -> bool:
        """Whether another process may have committed since this was last asked."""
        with self._translated(), closing(self._engine.raw_connection()) as pooled:
            (version,) = pooled.cursor().execute("PRAGMA data_version").fetchall()[0]
            before, pooled.info["version"] = pooled.info.get("version"), version
        return bool(version != before)

    def require_intact(self) -> None:
        if self.path and not backups.is_intact(self.path):
            raise self._damaged(self.path)

    def release_space(self) -> None:
        """Give the pages of deleted rows back to the file system."""
        with self._driver() as driver:
            driver.executescript("PRAGMA incremental_vacuum")

    def close(self) -> None:
        self._engine.dispose()

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        # FULL, because a queue entry or a journal row must be on disk before files change on its word.
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA journal_size_limit = 8388608")
        if self._read_only:
            connection.execute("PRAGMA query_only = ON")
        return connection

    @contextmanager
    def _driver(self) -> Iterator[sqlite3.Connection]:
        with self._translated(), closing(self._engine.raw_connection()) as pooled:
            assert isinstance(pooled.driver_connection, sqlite3.Connection)
            yield pooled.driver_connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._translated(), self._engine.connect() as connection:
            connection.exec_driver_sql(begin)
            try:
                yield connection
                connection.exec_driver_sql("COMMIT")
            finally:
                if not connection.invalidated:
                    connection.connection.rollback()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, sqlite3.Error) as error:
            cause = error.orig if isinstance(error, DBAPIError) else error
            code = getattr(cause, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
                raise BusyError(f"Another process has locked {self.path}.", "Try again shortly.") from None
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) and self.path:
                raise self._damaged(self.path) from None
            raise EngrainError(
                f"The database {self.path} cannot be used: {cause}.",
                "Check the disk's free space and the folder's permissions.",
            ) from None

    def _damaged(self, path: Path) -> DamagedError:
        if self._read_only:
            return DamagedError(f"The database {path} is damaged.", backups.restore_advice(path))
        kept = "" if self.was_replaced() else f" It was set aside as {backups.set_aside(path).name}."
        return DamagedError(f"The database {path} is damaged.{kept}", backups.restore_advice(path))


def open_database() -> Database:
    """The user's database, created or migrated if need be."""
    path = Path(paths.database_file())
    private_dir(path.parent)
    if not path.exists():
        # SQLite gives its -wal and -shm files the same mode. Closing a descriptor drops the process's
        # locks on the file, so one that exists is never opened here.
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    database = Database(path)
    if _known_revision(database) != head_revision():
        with database.lock("migrate"):
            _migrate(database)
    return database


def open_for_reading() -> Database:
    """The user's database, for commands that change nothing: not even its schema, nor whether it exists."""
    path = Path(paths.database_file())
    if not path.exists():
        return open_in_memory()
    database = Database(path, read_only=True)
    if _known_revision(database) == head_revision():
        return database
    with closing(database):
        return _migrate(database.for_dry_run())


def open_in_memory() -> Database:
    return _migrate(Database(None, dry_run=True))


def head_revision() -> str:
    """Read from the file names, because importing Alembic would double every command's start-up."""
    return max(known_revisions())


def known_revisions() -> list[str]:
    return [file.name[1:5] for file in (_MIGRATIONS / "versions").glob("r[0-9]*.py")]


@cache
def _require_capable_sqlite() -> None:
    """Otherwise the first statement that it cannot run would be blamed on the disk."""
    try:
        with closing(sqlite3.connect(":memory:")) as trial:
            trial.executescript("CREATE VIRTUAL TABLE words USING fts5(word); SELECT json('1')")
        capable, lack = sqlite3.sqlite_version_info >= _OLDEST_SQLITE, ""
    except sqlite3.OperationalError as error:
        capable, lack = False, f" ({error})"
    if not capable:
        raise EngrainError(
            f"engrain needs SQLite {'.'.join(map(str, _OLDEST_SQLITE))} or newer, with FTS5 and JSON. "
            f"This Python has {sqlite3.sqlite_version}{lack}.",
            "Install engrain with another Python, as `uv tool install --managed-python` does.",
        )


def _known_revision(database: Database) -> str | None:
    revision = database.revision()
    if revision is not None and revision not in known_revisions():
        raise EngrainError(
            f"The database {database.path} was written by a newer engrain "
            f"(schema {revision}; this version knows up to {head_revision()}).",
            "Upgrade engrain. The database was not changed.",
        )
    return revision


def _migrate(database: Database) -> Database:
    from alembic import command
    from alembic.config import Config

    revision = _known_revision(database)
    if revision == head_revision():
        return database
    with database._driver() as driver:
        if revision and database.path:
            backups.copy(database.path, f"before-{head_revision()}")
        driver.execute("PRAGMA auto_vacuum = INCREMENTAL")
        driver.execute("PRAGMA journal_mode = WAL")
        # With foreign keys on, rebuilding a table deletes the rows that refer to it.
        driver.execute("PRAGMA foreign_keys = OFF")
    with database.write() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")
        if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
            raise EngrainError("Migrating would break links between rows, so nothing was changed.")
    with database._driver() as driver:
        driver.execute("PRAGMA foreign_keys = ON")
    return database
