"""What each file held before and after a decision.

Queues are unredacted, so this never goes in the database: it stays in the project's ignored folder or,
for a file outside the project, beside that file.
"""

import io
import secrets
import zipfile
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from engrain.core.edits import Edit, Style
from engrain.core.errors import EngrainError
from engrain.core.files import open_regular, private_dir, temporary_name, write_atomically
from engrain.core.model import Project
from engrain.core.paths import PROJECT_FOLDER
from engrain.worker.decisions.write import require_same_place
from engrain.worker.projects import own_folder

Entry = dict[str, Any]  # What the journal keeps of one edit.
_PARTS = ("before", "after", "blank")


def entries_for(project: Project, edits: Sequence[Edit]) -> list[Entry]:
    name = f"{secrets.token_hex(6)}.zip"
    return [
        {
            "path": str(edit.path),
            "style": edit.style,
            "lock": edit.lock and str(edit.lock),
            "private": edit.private,
            "shown": edit.shown,
            "snapshot": str(_folder(project, edit.path) / name),
            "new_folders": [str(folder) for folder in edit.path.parents if not folder.exists()],
        }
        for edit in edits
    ]


def save(project: Project, entries: Sequence[Entry], edits: Sequence[Edit]) -> None:
    by_snapshot = defaultdict(list)
    for number, entry in enumerate(entries):
        by_snapshot[Path(entry["snapshot"])].append(number)
    for snapshot, numbers in by_snapshot.items():
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for number in numbers:
                for part in _PARTS:
                    if (data := getattr(edits[number], part)) is not None:
                        archive.writestr(f"{number}.{part}", data)
        if snapshot.is_relative_to(project.path):
            own_folder(project.path)
        require_same_place(snapshot)
        private_dir(snapshot.parent)
        write_atomically(snapshot, content.getvalue(), new_mode=0o600, locked=True)


def exist(entries: Sequence[Entry]) -> bool:
    return all(Path(entry["snapshot"]).is_file() for entry in entries)


def load(entries: Sequence[Entry]) -> list[Edit]:
    try:
        with ExitStack() as stack:
            archives = {
                path: zipfile.ZipFile(stack.enter_context(open_regular(Path(path))))
                for path in {entry["snapshot"] for entry in entries}
            }
            return [_edit(entry, number, archives[entry["snapshot"]]) for number, entry in enumerate(entries)]
    except (FileNotFoundError, zipfile.BadZipFile):
        raise EngrainError(
            f"What the files held before is no longer in {Path(entries[0]['snapshot']).parent}.",
            "Use `engrain rules retire` to remove a rule.",
        ) from None


def discard(entries: Sequence[Entry]) -> None:
    for snapshot in {Path(entry["snapshot"]) for entry in entries}:
        with suppress(OSError):
            temporary_name(snapshot).unlink(missing_ok=True)
            snapshot.unlink(missing_ok=True)
            snapshot.parent.rmdir()


def remove_new_folders(entries: Sequence[Entry]) -> None:
    """Those that the decision made, if they are empty again."""
    for folder in sorted({folder for entry in entries for folder in entry["new_folders"]}, reverse=True):
        with suppress(OSError):
            Path(folder).rmdir()


def _folder(project: Project, path: Path) -> Path:
    if any(path.is_relative_to(root) for root in project.roots):
        return project.path / PROJECT_FOLDER / "undo"
    return path.parent / ".engrain-undo"


def _edit(entry: Entry, number: int, archive: zipfile.ZipFile) -> Edit:
    def part(name: str) -> bytes | None:
        try:
            return archive.read(f"{number}.{name}")
        except KeyError:
            return None

    before, after, blank = map(part, _PARTS)
    lock = entry["lock"] and Path(entry["lock"])
    return Edit(
        Path(entry["path"]),
        before,
        after,
        Style(entry["style"]),
        blank,
        lock,
        entry["private"],
        entry["shown"],
    )
