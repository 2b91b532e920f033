"""Noticing, by `stat` alone, that a project's rule files have changed since they were indexed."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

UNFINISHED = ""  # The stamp of a source that has more to index.


def changed(stamps: dict[str, tuple[str, list[str]]]) -> list[str] | None:
    """The targets whose files are not as they were indexed. None if no file has been indexed yet."""
    watched = {name: stamp for name, stamp in stamps.items() if stamp[1]}
    differing = [
        name for name, (stamp, paths) in watched.items() if stamp.partition(" ")[0] != stamp_of(paths)
    ]
    return differing if watched else None


def stamp_of(paths: list[str]) -> str:
    return str(hash(tuple(map(_state, paths))))  # Unlike strings, numbers hash alike in every process.


def paths_to_watch(root: str, watched: "Mapping[str, int]") -> list[str]:
    """Files, present or not, and folders, whose own times show a file coming or going."""
    return [path for name, depth in watched.items() for path in _walk(os.path.join(root, name), depth)]


def _walk(path: str, depth: int) -> list[str]:
    try:
        children = sorted(os.scandir(path), key=lambda child: child.name) if depth else []
    except OSError:
        children = []
    found = [path]
    for child in children:
        if child.name.endswith((".md", ".mdc")) or (depth > 1 and child.name[0] != "." and child.is_dir()):
            found += _walk(child.path, depth - 1 if child.is_dir() else 0)
    return found


def _state(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
