"""Changing a file to which others append with no lock.

Rewriting it in place, or renaming a new one over it, loses whatever they append meanwhile. So it is
renamed away, read once nobody has it open, and what should stay is appended to its successor.
"""

import fcntl
import os
import shutil
import signal
import stat
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from engrain.core.errors import BusyError
from engrain.core.files import open_regular, read_bytes

# A writer may have looked the name up without having finished opening the file.
_GRACE_SECONDS = 0.25
_PATIENCE_SECONDS = 10


def change_appended(path: Path, change: Callable[[bytes | None], bytes | None]) -> None:
    retired = path.with_name(f"{path.name}.engrain-retired")
    if retired.is_symlink():  # Never ours.
        retired.unlink()
    if retired.exists():
        # A crash left it, perhaps after some of it had gone back.
        _drain(retired, path, lambda left: _lines_missing(left or b"", read_bytes(path) or b""))
    current = read_bytes(path)
    if change(current) == current:
        return
    if current is None:
        path.parent.mkdir(parents=True, exist_ok=True)
        _append(path, change(None) or b"", 0o600)
        return
    os.rename(path, retired)
    _drain(retired, path, change)


def has_writer(path: Path) -> bool:
    """Whether some process has `path` open for writing, as far as this system lets us know."""
    if hasattr(fcntl, "F_SETLEASE"):
        with open_regular(path) as file:
            try:
                # Breaking a lease sends a signal, by default a fatal one. SIGURG is ignored.
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                return True
            except OSError:
                pass  # Not our file, or a file system without leases.
            else:
                return False
    lsof = shutil.which("lsof") or shutil.which("lsof", path="/usr/sbin")
    return bool(lsof and subprocess.run([lsof, "-t", "--", path], capture_output=True, timeout=30).stdout)


def _drain(retired: Path, path: Path, keep: Callable[[bytes | None], bytes | None]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    time.sleep(_GRACE_SECONDS)
    while has_writer(retired):
        if time.monotonic() > deadline:
            with suppress(OSError):  # Fails if a successor exists; then the next change finishes the job.
                os.link(retired, path)
                retired.unlink()
            raise BusyError(f"Another program keeps {path} open.", "Try again when it has finished.")
        time.sleep(0.01)
    mode = stat.S_IMODE(retired.stat().st_mode)
    with open_regular(retired) as file:
        if (kept := keep(file.read())) is not None:
            _append(path, kept, mode)
        retired.unlink()
        if late := file.read():
            _append(path, late, mode)


def _append(path: Path, data: bytes, mode: int) -> None:
    if data and not data.endswith((b"\n", b"\n\0")):
        data += b"\n"  # Or the next writer's line would be glued to it.
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, mode), "ab") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _lines_missing(wanted: bytes, present: bytes) -> bytes:
    missing = Counter(wanted.splitlines()) - Counter(present.splitlines())
    return b"".join(line + b"\n" for line in missing.elements())
