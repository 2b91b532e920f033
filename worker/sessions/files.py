"""Finding transcripts cheaply: all of a project's in a search, or those at one path after a file event."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from engrain.core.errors import EngrainError
from engrain.core.model import Project
from engrain.core.repository import checkout_root, git_folder
from engrain.core.source import Affected
from engrain.worker.ingest.compressed import COMPRESSED, decompressed

_SETTLED_SECONDS = 2  # A folder changed more recently may change again within the same time stamp.
_ENDINGS = (".jsonl", f".jsonl{COMPRESSED}")
_BLOCK = 1 << 14
_OVERLAP = 1 << 13
_TOP = 1 << 18  # Holds a header, with the agent's whole system prompt in it.
_FURTHEST_HEADER = 64 << 20  # A first prompt with pictures comes before its record's `cwd`.
_CWD = rb'"cwd": ?("(?>[^"\\\n]|\\.){1,4096}+")'


class Listing(NamedTuple):
    changed: float
    folders: tuple[str, ...]  # Names, in order.
    transcripts: tuple[str, ...]
    documents: tuple[str, ...]  # Whole JSON or text files.
    cwds: dict[str, str]  # Filled on demand: where each transcript's session started.


_NOTHING = Listing(0, (), (), (), {})
_listings: dict[str, Listing] = {}
_sample_cwds: dict[str, str] = {}


def listing(folder: str) -> Listing:
    """What `folder` holds. It is read again only when it has changed."""
    known = _listings.get(folder, _NOTHING)
    try:
        changed = os.stat(folder).st_mtime
        if changed == known.changed != 0 and abs(time.time() - changed) > 2 * _SETTLED_SECONDS:
            return known
        with os.scandir(folder) as scan:
            entries = sorted(scan, key=lambda entry: entry.name)
        folders = tuple(entry.name for entry in entries if entry.is_dir())
        transcripts = tuple(e.name for e in entries if e.name.endswith(_ENDINGS) and e.is_file())
        documents = tuple(e.name for e in entries if e.name.endswith((".json", ".txt")) and e.is_file())
    except OSError:
        _listings.pop(folder, None)
        return _NOTHING
    cwds = {name: known.cwds[name] for name in transcripts if name in known.cwds}
    settled = abs(time.time() - changed) > _SETTLED_SECONDS
    _listings[folder] = Listing(changed if settled else 0, folders, transcripts, documents, cwds)
    return _listings[folder]


def subfolders(folder: str) -> list[str]:
    return [f"{folder}/{name}" for name in listing(folder).folders]


def with_descendants(folder: str, depth: int) -> Iterator[str]:
    yield folder
    for child in subfolders(folder) if depth else ():
        yield from with_descendants(child, depth - 1)


def steps_below(top: str, path: Path) -> tuple[str, ...]:
    """The names that lead from `top` down to `path`. Empty if it lies elsewhere."""
    above = _parts(top)
    return path.parts[len(above) :] if path.parts[: len(above)] == above else ()


def is_transcript(path: Path) -> bool:
    """By its name. It may be gone."""
    return path.name.endswith(_ENDINGS)


def cwd_of(path: Path) -> str:
    """Where one transcript's session started, or "". Its folder is not listed."""
    folder, name = os.path.split(path)
    return _listings.get(folder, _NOTHING).cwds.get(name) or _first_cwd(str(path))


def affected_at(path: Path, accept: Callable[[str], bool], depth: int) -> Affected | None:
    """For a transcript, or a folder of them, where each is judged as in `started_in`."""
    if is_transcript(path):
        if not path.is_file():
            return None  # It may have moved, and should then keep its cursor.
        return Affected([str(path)] if accept(cwd_of(path)) else [])
    folders = list(with_descendants(str(path), depth)) if depth >= 0 and path.is_dir() else []
    return Affected([found for folder in folders for found in started_in(folder, accept)], folders)


def started_in(folder: str, accept: Callable[[str], bool]) -> list[str]:
    """The transcripts in `folder` whose first working directory, or "" for none, is accepted."""
    transcripts, cwds = _with_cwds(folder)
    return [f"{folder}/{name}" for name in transcripts if accept(cwds.get(name, ""))]


def cwds_in(folder: str) -> dict[str, str]:
    """Each transcript in `folder` that names a working directory, with its first."""
    return {f"{folder}/{name}": cwd for name, cwd in _with_cwds(folder)[1].items()}


def without_cwd(folder: str) -> list[str]:
    """The transcripts that `cwds_in` leaves out."""
    return started_in(folder, lambda cwd: not cwd)


def first_records(path: str, mark: bytes) -> Iterator[dict[str, Any]]:
    """The records near the top of a transcript whose lines hold `mark`."""
    with suppress(OSError, EngrainError), _opened(path) as file:
        for line in file.read(_TOP).split(b"\n"):
            with suppress(ValueError, RecursionError):
                if mark in line and isinstance(record := json.loads(line), dict):
                    yield record


def _with_cwds(folder: str) -> tuple[tuple[str, ...], dict[str, str]]:
    _, _, transcripts, _, cwds = listing(folder)
    if len(cwds) < len(transcripts):
        for name in transcripts:
            if name not in cwds and (cwd := _first_cwd(f"{folder}/{name}")):
                cwds[name] = cwd
    return transcripts, cwds


def some_cwd(folder: str) -> str:
    """Where one of the sessions in `folder` started. Once known, the folder is not looked at again."""
    if not _sample_cwds.get(folder):
        cwds = (_first_cwd(f"{folder}/{name}") for name in listing(folder).transcripts)
        _sample_cwds[folder] = next(filter(None, cwds), "")
    return _sample_cwds[folder]


def owner_test(project: Project) -> Callable[[str], bool]:
    """`project.owns` for one search, with a quick no for the many folders that lie elsewhere."""
    roots = tuple(f"{root}/" for root in (*project.roots, git_folder(str(project.path))) if root)

    @cache
    def owns(cwd: str) -> bool:
        if not os.path.isabs(cwd) or "\0" in cwd:
            return False
        return any(place.startswith(roots) for place in _places(cwd)) and project.owns(cwd)

    return owns


def newest(paths: list[str], count: int, within_seconds: float) -> list[str]:
    """The few files that were written lately, whose sessions may still be running."""
    now = time.time()
    ages = sorted((now - _modified(path), path) for path in paths)
    return [path for age, path in ages[:count] if age < within_seconds]


def _modified(path: str) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0


@lru_cache(maxsize=16)
def _parts(folder: str) -> tuple[str, ...]:
    return Path(folder).parts


@lru_cache(maxsize=4096)
def _places(cwd: str) -> tuple[str, str]:
    checkout = checkout_root(cwd)
    return f"{os.path.realpath(cwd)}/", f"{git_folder(checkout)}/" if checkout else ""


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    with open(path, "rb") as file, decompressed(file, path) if path.endswith(COMPRESSED) else file as plain:
        yield plain


def _first_cwd(path: str) -> str:
    try:
        return _search_cwd(path, os.stat(path).st_size)
    except (OSError, ValueError, EngrainError):
        return ""


@lru_cache(maxsize=256)
def _search_cwd(path: str, _size: int) -> str:
    """Remembered by size, so that a file with no `cwd` is searched again only when it grows."""
    with _opened(path) as file:
        text = b""
        while file.tell() < _FURTHEST_HEADER and (block := file.read(_BLOCK)):
            text = text[-_OVERLAP:] + block
            if match := re.search(_CWD, text):
                return str(json.loads(match[1]))
    return ""
