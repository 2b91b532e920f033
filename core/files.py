"""Reading files that may be anything, and replacing files without ever tearing them."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import webencodings

from engrain.core.errors import EngrainError

MAX_FILE_BYTES = 32 << 20


def open_regular(path: Path) -> BinaryIO:
    """Open for reading. A FIFO or a device is refused rather than waited on."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise EngrainError(f"{path} is not a regular file.", "Remove it or put a file in its place.")
    return os.fdopen(descriptor, "rb", buffering=1 << 18)


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes | None:
    """The whole file, or None if there is none."""
    try:
        file = open_regular(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    with file:
        if os.fstat(file.fileno()).st_size > limit:
            raise EngrainError(f"{path} is larger than {limit >> 20} MB.", "Move its old entries elsewhere.")
        return file.read()


def read_text(path: Path, limit: int = MAX_FILE_BYTES) -> str | None:
    data = read_bytes(path, limit)
    return None if data is None else decode(data)


def read_inside(root: Path, path: Path) -> str:
    """The text of one of a project's files. Empty if there is none, or if a link leads out of the project."""
    return (read_text(path) or "") if is_inside(root, path) else ""


def decode(data: bytes, errors: str = "replace") -> str:
    """Text with plain line ends, for reading. To change a file, use `core.edits`."""
    return with_plain_ends(webencodings.decode(data, "utf-8", errors)[0])


def with_plain_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: Path, data: bytes, *, new_mode: int = 0o666, locked: bool = False) -> None:
    """Replace or create `path` in one step. An existing file keeps its mode.

    Unless the caller has `locked` other writers out, each uses a temporary file of its own.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = temporary_name(path if locked else path.with_name(f"{path.name}.{os.urandom(4).hex()}"))
    temporary.unlink(missing_ok=True)
    try:
        with os.fdopen(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, new_mode), "wb") as file:
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, path)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def temporary_name(path: Path) -> Path:
    """Fixed, so that what a killed writer left is found again. Writers of one file hold a lock."""
    return path.with_name(f".{path.name}.engrain-tmp")


def private_dir(path: Path) -> Path:
    """Make sure that `path` is a folder that only its owner can read."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if path.stat().st_mode & 0o077:
        path.chmod(0o700)
    return path


def real_path(path: str | Path) -> Path:
    """`Path.resolve` raises on a link that leads to itself, before Python 3.13."""
    return Path(os.path.realpath(path))


def is_inside(root: Path, path: Path) -> bool:
    real, real_root = real_path(path), real_path(root)
    return real.is_relative_to(real_root) and ".git" not in real.relative_to(real_root).parts


def inside(root: Path, path: Path) -> Path:
    """Where `path` really is, refused if a link leads it out of `root` or into git's own files."""
    real = real_path(path)
    if not is_inside(root, path):
        raise EngrainError(
            f"{path} leads to {real}, outside the files of {root}.",
            "engrain stays inside it: replace the link with a real file or folder.",
        )
    return real
