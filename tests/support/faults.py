"""Failing, or dying, at a chosen I/O step."""

import errno
import os
import signal
import sqlite3
import sys
import traceback
from contextlib import contextmanager

_FILE_CALLS = {"open", "replace", "rename", "fsync", "unlink", "mkdir", "link", "fchmod", "write", "flush"}
_WRITE_NOTHING = {"open_regular", "_communicate"}  # Reading a file, and asking git.
_DATABASE_CALLS = {"execute", "executemany", "backup"}


@contextmanager
def at_step(step, strike):
    """Call `strike` just before the `step`-th I/O call. Yields the list of calls so far."""
    calls = []

    def watch(frame, event, function):
        if event == "c_call" and (kind := _kind(frame, function)):
            calls.append(kind)
            if len(calls) == step:
                strike(kind)

    sys.setprofile(watch)
    try:
        yield calls
    finally:
        sys.setprofile(None)


def disk_full(kind):
    if kind == "database":
        raise sqlite3.OperationalError("database or disk is full")
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def killed_at(step, work):
    """Run `work` in a child that gets SIGKILL at that step. Returns whether it was killed."""
    child = os.fork()
    if child == 0:
        try:
            with at_step(step, lambda _: os.kill(os.getpid(), signal.SIGKILL)):
                work()
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def _kind(frame, function):
    name, owner = function.__name__, getattr(function, "__self__", None)
    if frame.f_code.co_name in _WRITE_NOTHING:
        return None
    if name in _DATABASE_CALLS and isinstance(owner, sqlite3.Cursor | sqlite3.Connection):
        return None if str(frame.f_locals.get("statement", "")).lstrip().startswith("SELECT") else "database"
    is_file = getattr(owner, "__name__", "") == "posix" or type(owner).__name__ == "BufferedWriter"
    return "file" if name in _FILE_CALLS and is_file else None
