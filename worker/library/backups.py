"""A tarball of the library as it was before a change, kept out of git."""

import gzip
import io
import os
import tarfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from engrain.core.edits import Edit, writable
from engrain.core.files import open_regular, read_bytes
from engrain.core.git import is_tracked
from engrain.worker.formats.pwrl.folder import FOLDER

BACKUPS = ".backups"
_KEPT = 7
# The name inside the gzip header. It tells our backups from PWRL's, whose file names are the same.
_OURS = b"engrain-learnings.tar"


def plan_backup(root: Path, now: datetime) -> list[Edit]:
    """The edits that add a backup and drop our oldest ones. None if there is no library yet."""
    library = root / FOLDER
    names = sorted(set(os.listdir(library)) - {BACKUPS}) if library.is_dir() else []
    if not names:
        return []
    folder = writable(root, library / BACKUPS)
    moment = now.astimezone(UTC)
    while os.path.lexists(path := folder / f"{moment:%Y-%m-%d-%H-%M-%S}.tar.gz"):
        moment += timedelta(seconds=1)
    edits = [Edit(path, None, _tarball(library, names), shown=False)]
    if not os.path.lexists(folder / ".gitignore"):
        edits.insert(0, Edit(folder / ".gitignore", None, b"*\n", shown=False))
    ours = sorted(filter(_is_ours, folder.glob("*.tar.gz")))
    return edits + [
        Edit(old, read_bytes(old), None, shown=False) for old in ours[: 1 - _KEPT] if not is_tracked(old)
    ]


def _tarball(library: Path, names: list[str]) -> bytes:
    packed = io.BytesIO()
    with (
        gzip.GzipFile(_OURS.decode(), "wb", compresslevel=6, fileobj=packed) as zipped,
        tarfile.open(fileobj=zipped, mode="w", format=tarfile.GNU_FORMAT) as tar,
    ):
        for name in names:
            tar.add(
                library / name,
                name,
                filter=lambda info: info if os.access(library / info.name, os.R_OK) else None,
            )
    return packed.getvalue()


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with open_regular(path) as file:
        return file.read(64)[10:].startswith(_OURS)
