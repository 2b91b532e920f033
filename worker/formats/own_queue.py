"""engrain's own queue, `.engrain/queue.jsonl`, which any tool may append to."""

import os
import time
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from engrain.core.clock import parse_time
from engrain.core.edits import Edit, Style, unlinked
from engrain.core.files import decode, open_regular, read_bytes
from engrain.core.git import is_tracked
from engrain.core.model import Observation, Project, Type
from engrain.core.parsing import list_field, parse_entry, read_entries, text_field
from engrain.core.paths import PROJECT_FOLDER
from engrain.core.source import Outcome, Source, Verdict, content_key, own_key

QUEUE_NAME = "queue.jsonl"
ROTATE_AT_BYTES = 64 << 10
# Long enough for any writer that looked the name up before the rotation to have finished.
KEEP_ROTATED_SECONDS = 300

_TEXT_FIELDS = ("text", "command", "error", "resolution", "context", "category", "session", "id", "type")
_TYPES = {member.value: member for member in Type}


def queue_path(root: Path) -> Path:
    return root / PROJECT_FOLDER / QUEUE_NAME


def _folders(project: Project) -> list[Path]:
    return [root / PROJECT_FOLDER for root in project.roots if root.is_dir()]


def _find(project: Project) -> Iterator[Path]:
    for folder in _folders(project):
        yield from _rotated(folder)
        yield folder / QUEUE_NAME


def _rotated(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"{QUEUE_NAME}.rotated-*"))


def _observation(entry: dict[str, Any]) -> Observation:
    values = [text_field(entry, name) if name in entry else "" for name in _TEXT_FIELDS]
    text, command, error, resolution, context, category, session, own_id, type_name = values
    if not text and not command:
        raise ValueError('it needs "text" or "command"')
    kind = _TYPES.get(type_name.lower() or ("error" if command or error else "correction"))
    if kind is None:
        raise ValueError('"type" must be error, correction or discovery')
    timestamp = parse_time(entry.get("timestamp"))
    when = str(timestamp.timestamp()) if timestamp else ""
    files = list_field(entry, "files") if "files" in entry else ()
    return Observation(
        kind,
        text,
        command,
        error,
        resolution,
        context,
        category,
        files,
        session or None,
        timestamp,
        source_id=own_id or None,
        key=own_key(own_id) if own_id else content_key(*values, when, *files),
    )


def _settle(project: Project, outcome: Outcome) -> list[Edit]:
    """Decided entries stay until they are rotated away. Only a reset empties the queue."""
    if outcome.verdict is not Verdict.RESET:
        return []
    queues = (unlinked(root, queue_path(root)) for root in project.roots if queue_path(root).is_file())
    return [
        Edit(queue, read_bytes(queue), b"", Style.APPENDED, private=True, shown=False) for queue in queues
    ]


def _tidy(project: Project, stored: Collection[Path]) -> None:
    """Rotate a large or day-old queue that is fully stored, and delete rotated ones that have gone quiet."""
    from engrain.worker.ingest.appended import has_writer

    for folder in _folders(project):
        unlinked(folder.parent, folder)
        for old in _rotated(folder):
            quiet = abs(time.time() - old.lstat().st_ctime) >= KEEP_ROTATED_SECONDS
            if old in stored and quiet and _is_ours(old) and not has_writer(old):
                _delete(old, folder / "malformed.jsonl")
        queue = folder / QUEUE_NAME
        if queue in stored:
            status = queue.stat()
            stale = status.st_size and time.time() - status.st_mtime > 86_400
            if (status.st_size >= ROTATE_AT_BYTES or stale) and _is_ours(queue):
                queue.rename(f"{queue}.rotated-{time.time_ns()}")


def _is_ours(path: Path) -> bool:
    """The folder can arrive by git, with links and tracked files in it."""
    return not path.is_symlink() and not is_tracked(path)


def _delete(queue: Path, kept: Path) -> None:
    """Lines that were not stored move to `kept`. If they cannot, the queue stays."""
    with open_regular(queue) as file:
        bad = [line.rstrip(b"\n") + b"\n" for line in file if not line.isspace() and not _is_valid(line)]
    if bad:
        if not _is_ours(kept):
            return
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
        with os.fdopen(os.open(kept, flags, 0o600), "ab") as file:
            file.writelines(bad)
    queue.unlink()


def _is_valid(line: bytes) -> bool:
    try:
        _observation(parse_entry(decode(line)))
    except ValueError:
        return False
    return True


SOURCE = Source(
    "queue", _find, _folders, read_lines=partial(read_entries, _observation), settle=_settle, tidy=_tidy
)
