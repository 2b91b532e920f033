"""Carrying out one edit, by the protocol that the file's other users expect."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path

from engrain.core.clock import iso, parse_time
from engrain.core.edits import Edit, Style
from engrain.core.errors import BusyError, ChangedError
from engrain.core.files import read_bytes, read_text, temporary_name, write_atomically
from engrain.worker.decisions.merge import merged
from engrain.worker.ingest.appended import change_appended

_STALE_LOCK_SECONDS = 30
_LOCK_PATIENCE_SECONDS = 5


def write(edit: Edit) -> None:
    require_same_place(edit.path)
    if edit.style is Style.APPENDED:
        change_appended(edit.path, lambda current: merged(edit, current))
        return
    lock = edit.lock if edit.lock and edit.lock.parent.is_dir() else None
    current = read_bytes(edit.path)
    # Rolling back what was never written must not wait for a lock that is the reason why.
    needed = lock and (merged(edit, current) != current or temporary_name(lock).exists())
    with _producer_lock(lock) if lock and needed else nullcontext():
        current = read_bytes(edit.path) if needed else current
        content = merged(edit, current)
        if content == current:
            if os.path.lexists(leftover := temporary_name(edit.path)):
                leftover.unlink()
        elif content is None:
            edit.path.unlink()
        else:
            write_atomically(edit.path, content, new_mode=0o600 if edit.private else 0o666, locked=True)


def require_unchanged(edit: Edit) -> None:
    """A diff that the person saw is written as shown, or not at all."""
    if edit.style is Style.TEXT and read_bytes(edit.path) != edit.before:
        raise ChangedError(
            f"{edit.path} changed after the diff was drawn.", "Nothing was written. Try again."
        )


def require_same_place(path: Path) -> None:
    """Edits are planned on real paths, so a link on the way was put there since."""
    if os.path.realpath(path) != str(path):
        raise ChangedError(f"{path} now leads to {os.path.realpath(path)}.", "Remove the link and try again.")


@contextmanager
def _producer_lock(lock: Path) -> Iterator[None]:
    """A file that holds the time. The producer drops entries while it exists, so it is held briefly.

    It is linked into place, since the producer deletes a lock that it finds empty. Its second name
    shows that a lock which a killed process left is ours.
    """
    ours = temporary_name(lock)
    _release(lock, ours)
    try:
        with ours.open("x") as file:
            file.write(iso(datetime.now(UTC), "milliseconds"))
        _acquire(lock, ours)
        yield
    finally:
        _release(lock, ours)


def _acquire(lock: Path, ours: Path) -> None:
    deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(FileExistsError):
            os.link(ours, lock)
            return
        if _is_stale(lock):
            lock.unlink(missing_ok=True)
        else:
            time.sleep(0.02)
    raise BusyError(f"Another program holds the lock {lock}.", "Nothing was changed. Try again shortly.")


def _release(lock: Path, ours: Path) -> None:
    with suppress(FileNotFoundError):
        if os.path.samestat(lock.lstat(), ours.lstat()):
            lock.unlink()
    ours.unlink(missing_ok=True)


def _is_stale(lock: Path) -> bool:
    try:
        taken = parse_time((read_text(lock) or "").strip())
    except ValueError:
        taken = None
    try:
        # One without a time may be a moment away from getting it.
        age = time.time() - (taken.timestamp() if taken else lock.lstat().st_mtime)
    except FileNotFoundError:
        return False
    return abs(age) > (_STALE_LOCK_SECONDS if taken else 1)
