"""Locks between engrain's own processes. The system drops one when its holder dies."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engrain.core.errors import BusyError


@contextmanager
def file_lock(path: Path, timeout: float = 120) -> Iterator[int]:
    """Hold an exclusive lock on `path` and yield its descriptor. Not re-entrant."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline = time.monotonic() + timeout
        while not _try_lock(descriptor):
            if time.monotonic() >= deadline:
                raise BusyError(f"Another engrain process holds {path}.", "Try again when it has finished.")
            time.sleep(0.01)
        yield descriptor
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
