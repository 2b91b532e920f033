"""Carrying out one edit, by the protocol that the file's other users expect."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from pathlib import Path

from engrain.core.clock import parse_time
from engrain.core.edits import Edit, Style
from engrain.core.errors import BusyError, ChangedError
from engrain.core.files import read_bytes, read_text, temporary_name, write_atomically
from engrain.worker.appended import change_appended
from engrain.worker.decisions.merge import merged

_STALE_LOCK_SECONDS = 30
_LOCK_PATIENCE_SECONDS = 5


def write(edit: Edit) -> None:
    require_same_place(edit.path)
    if edit.style is Style.APPENDED:
        change_appended(edit.path, lambda current: merged(edit, current))
        return
    with _producer_lock(edit.lock) if edit.lock and edit.lock.parent.is_dir() else nullcontext():
        current = read_bytes(edit.path)
        content = merged(edit, current)
        if content == current:
            if os.path.lexists(leftover := temporary_name(edit.path)):
                leftover.unlink()
        elif content is None:
            edit.path.unlink()
        else:
            write_atomically(edit.path, content, new_mode=0o600 if edit.private else 0o666)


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
    """A file that holds the time. The producer drops entries while it exists, so it is held briefly."""
    deadline = time.monotonic() + _LOCK_PATIENCE_SECONDS
    while not _take(lock):
        if _is_stale(lock):
            lock.unlink(missing_ok=True)
        elif time.monotonic() > deadline:
            raise BusyError(
                f"Another program holds the lock {lock}.", "Nothing was changed. Try again shortly."
            )
        else:
            time.sleep(0.02)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)


def _take(lock: Path) -> bool:
    # Linked into place, because the producer deletes a lock that it finds empty.
    draft = temporary_name(lock)
    draft.unlink(missing_ok=True)
    try:
        with draft.open("x") as file:
            file.write(datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"))
        os.link(draft, lock)
    except FileExistsError:
        return False
    finally:
        draft.unlink(missing_ok=True)
    return True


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
