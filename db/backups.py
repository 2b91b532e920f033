"""Copies of the database: daily, before a migration, and a damaged one set aside."""

import os
import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path

from engrain.core import clock
from engrain.core.errors import EngrainError
from engrain.core.files import private_dir, temporary_name
from engrain.db import gate_patterns

DAILY_COPIES = 3
_SIDE_FILES = ("-wal", "-shm")


def copy(database: Path, name: str) -> Path:
    """Write a consistent copy, which appears whole or not at all."""
    target = private_dir(database.parent / "backups") / f"{name}.db"
    temporary = temporary_name(target)
    temporary.unlink(missing_ok=True)
    try:
        temporary.touch(mode=0o600)
        _transfer(database, temporary)
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
    return target


def back_up_daily(database: Path, now: datetime) -> None:
    # After damage, the copies are the way back: a fresh, empty database must not push them out.
    if damaged_files(database):
        return
    copy(database, f"daily-{now:%Y-%m-%d}")
    daily = [path for path in available(database) if path.name.startswith("daily-")]
    for old in daily[DAILY_COPIES:]:
        old.unlink()


def available(database: Path) -> list[Path]:
    """Backups to restore from, newest first."""
    found = (path for path in (database.parent / "backups").glob("*.db") if not _was_kept(path))
    return sorted(found, key=lambda path: (path.stat().st_mtime, path.name), reverse=True)


def damaged_files(database: Path) -> list[Path]:
    return sorted(database.parent.glob("damaged-*.db"))


def set_aside(database: Path) -> Path:
    target = _unused(database.parent, "damaged")
    _move(database, target)
    return target


def is_intact(database: Path) -> bool:
    try:
        with closing(sqlite3.connect(database, timeout=30)) as connection:
            return bool(connection.execute("PRAGMA quick_check(1)").fetchone() == ("ok",))
    except sqlite3.OperationalError:  # Locked or unreadable is not damaged.
        return True
    except sqlite3.DatabaseError:
        return False


def restore_advice(database: Path) -> str:
    if backups := available(database):
        return f"Run `engrain restore` to go back to the backup {backups[0]}."
    return "There is no backup to restore: run `engrain restore` to start afresh, then `engrain enable`."


def restore(database: Path, backup: Path | None) -> None:
    """Go back to `backup`, or carry on without one. Whatever it replaces is kept among the backups."""
    if backup and not (backup.is_file() and is_intact(backup)):
        raise EngrainError(f"{backup} is not an intact database.", "Name an older backup.")
    if database.exists() and not is_intact(database):
        set_aside(database)
    folder = private_dir(database.parent / "backups")
    if backup:
        if database.exists():
            copy(database, _unused(folder, "replaced").stem)
        else:
            database.touch(mode=0o600)
        _transfer(backup, database)
        gate_patterns.forget(str(database))
    for damaged in damaged_files(database):
        _move(damaged, _unused(folder, "damaged"))


def _transfer(source: Path, target: Path) -> None:
    try:
        with closing(sqlite3.connect(source)) as reader, closing(sqlite3.connect(target)) as writer:
            reader.backup(writer)
    except sqlite3.Error as error:
        raise EngrainError(f"Could not copy {source}: {error}.", "Check the disk's free space.") from None


def _move(database: Path, target: Path) -> None:
    for suffix in (*_SIDE_FILES, ""):
        if os.path.exists(f"{database}{suffix}"):
            os.replace(f"{database}{suffix}", f"{target}{suffix}")


def _unused(folder: Path, kind: str) -> Path:
    stem, number = f"{kind}-{clock.now():%Y%m%dT%H%M%SZ}", 1
    while (path := folder / f"{stem}-{number}.db").exists():
        number += 1
    return path


def _was_kept(path: Path) -> bool:
    return path.name.startswith(("damaged-", "replaced-"))
