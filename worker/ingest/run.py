"""Files to stored observations. Rows and read position commit together, so a kill costs nothing."""

import os
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from engrain.core import clock
from engrain.core.errors import EngrainError, explain
from engrain.core.model import Observation, Project
from engrain.core.scrub import label, safe, scrub
from engrain.core.settings import Settings
from engrain.core.source import Source, Status, is_own_key
from engrain.db import cursors, observations, sessions
from engrain.db.cursors import BadLine, Cursor
from engrain.db.engine import Database
from engrain.worker.ingest import tail
from engrain.worker.ingest.stretches import Stretch, stamp_of, stretches
from engrain.worker.projects import remember_worktrees, require_folder

_REWRITE_SECONDS = 0.1
_TRANSCRIPT_SPEEDUP = 16  # Over a queue of the same size, since most of its bytes are passed over.
_FILE_COST = 512  # What opening a transcript and committing cost, in bytes of a queue.

OnProgress = Callable[[int, int], None]  # Bytes read so far, and in all.


@dataclass
class Ingested:
    stored: int = 0
    problems_by_source: dict[str, list[str]] = field(default_factory=dict)
    deferred: bool = False  # More was unread than the budget allowed.
    oldest_arrival: datetime | None = None  # When the first began, of the sessions in files that were new.

    @property
    def problems(self) -> list[str]:
        return [problem for problems in self.problems_by_source.values() for problem in problems]

    def report(self, source: str, problem: str) -> None:
        self.problems_by_source.setdefault(source, []).append(problem)


@dataclass(frozen=True)
class _Unread:
    source: Source
    cursor: Cursor
    size: int  # Bytes to read, if it has only grown.

    @property
    def cost(self) -> int:
        return _FILE_COST + self.size // _TRANSCRIPT_SPEEDUP if self.source.transcript else self.size


def ingest(
    db: Database,
    project: Project,
    settings: Settings,
    sources: Iterable[Source],
    *,
    only: Mapping[str, Collection[str]] | None = None,
    budget: int | None = None,
    on_progress: OnProgress | None = None,
) -> Ingested:
    """Store what is new in the project's files. One bad file does not stop the others.

    Of a source that is named in `only`, just those paths are looked at.
    With a `budget` in bytes of queues, files that would exceed it are left for a worker, and BusyError is
    raised rather than waiting for another reader.
    """
    require_folder(project)
    result, only, chosen = Ingested(), only or {}, list(sources)
    with db.lock(f"ingest-{project.id}", timeout=600 if budget is None else 0):
        if any(source.name not in only for source in chosen):
            project = remember_worktrees(db, project)
        unread = [
            file
            for source in chosen
            for file in _unread_files(db, project, source, only.get(source.name), result)
        ]
        done, spent, total = 0, 0, sum(file.size for file in unread)
        for file in unread:
            if budget is not None and spent + file.cost > budget:
                result.deferred = True
                continue
            for stored, read in _read_or_report(db, project, file, settings, result):
                result.stored += stored
                if on_progress:
                    on_progress(done + min(read, file.size), total)
            done, spent = done + file.size, spent + file.cost
    return result


def _unread_files(
    db: Database, project: Project, source: Source, only: Collection[str] | None, result: Ingested
) -> list[_Unread]:
    try:
        listed = [str(path) for path in (source.find(project) if only is None else only)]
        found = (source.statuses or _statuses)(listed)
    except (OSError, EngrainError) as error:
        # With no file to pin it on, the problem is kept under the project's own path.
        _report(db, Cursor(project.id, source.name, str(project.path)), error, result)
        return []
    with db.read() as connection:
        if only is not None:
            known = cursors.at(connection, project.id, source.name, listed)
        elif source.transcript:
            # Of thousands, few have changed, and only their cursors are worth loading.
            changed = []
            for path, stamp in cursors.stamps(connection, project.id, source.name):
                if path in found and found[path].stamp == stamp:
                    del found[path]
                else:
                    changed.append(path)
            known = cursors.at(connection, project.id, source.name, changed)
        else:
            known = cursors.of_source(connection, project.id, source.name)
    if any(path not in known for path in found):
        known = _follow_renames(db, known, found)
    if source.read_lines and not source.transcript:
        known |= _note_emptied(db, (known[path] for path in listed if path in known), found)
    if gone := [cursor for path, cursor in known.items() if path not in found and not _awaits_file(cursor)]:
        with db.write() as connection:
            for cursor in gone:
                cursors.forget(connection, cursor)
    unread = []
    for path, status in found.items():
        if path not in known:
            # A worktree's queue is not the main checkout's read again, though its lines may look alike.
            twin = not source.transcript and any(Path(other).name == Path(path).name for other in known)
            known[path] = Cursor(project.id, source.name, path, fingerprint=tail.EMPTIED if twin else None)
        cursor = known[path]
        if cursor.stamp != status.stamp:
            grown = cursor.fingerprint is not None and status.size >= cursor.offset
            size = status.size - (cursor.offset if grown else 0)
            # The size of rows is a guess, which says nothing of how many are new.
            unread.append(_Unread(source, cursor, 0 if source.statuses and cursor.offset else size))
    return unread


def _follow_renames(db: Database, known: dict[str, Cursor], found: dict[str, Status]) -> dict[str, Cursor]:
    """A renamed file keeps its cursor. After a rotation, all that appears under the old name is new."""
    left = {
        cursor.inode: cursor
        for path, cursor in known.items()
        if cursor.inode and (path not in found or found[path].inode != cursor.inode)
    }
    known = dict(known)
    for path, status in found.items():
        if path not in known and (old := left.pop(status.inode, None)):
            known[path] = replace(old, path=path, stamp="")
            rotated = Path(path).parent == Path(old.path).parent and path.startswith(old.path)
            fresh = tail.EMPTY_FINGERPRINT if rotated else None
            known[old.path] = Cursor(old.project_id, old.source, old.path, fingerprint=fresh)
            with db.write() as connection:
                cursors.move_bad_lines(connection, old, path)
                cursors.save(connection, known[path])
                cursors.save(connection, known[old.path])
    return known


def _note_emptied(db: Database, known: Iterable[Cursor], found: dict[str, Status]) -> dict[str, Cursor]:
    """The cursors of queues that were truncated or deleted, and are not in the middle of a rewrite."""

    def is_empty(status: Status | None) -> bool:
        return not (status and status.size)

    suspects = [cursor for cursor in known if cursor.offset and is_empty(found.get(cursor.path))]
    if not suspects:
        return {}
    time.sleep(_REWRITE_SECONDS)
    emptied = {}
    with db.write() as connection:
        for old in (cursor for cursor in suspects if is_empty(_statuses([cursor.path]).get(cursor.path))):
            emptied[old.path] = Cursor(old.project_id, old.source, old.path, fingerprint=tail.EMPTIED)
            cursors.mark_bad_lines_gone(connection, old)
            cursors.save(connection, emptied[old.path])
    return emptied


def _awaits_file(cursor: Cursor) -> bool:
    return cursor.offset == 0 and cursor.fingerprint is not None


def _read_or_report(
    db: Database, project: Project, file: _Unread, settings: Settings, result: Ingested
) -> Iterator[tuple[int, int]]:
    """Yields, for each commit, the observations stored and the bytes read so far."""
    steps = stretches(project, file.source, file.cursor, once=db.dry_run and file.source.transcript)
    seen: Counter[str] = Counter()
    committed = file.cursor
    while True:
        try:
            step = next(steps, None)
        except FileNotFoundError:
            return
        except Exception as error:  # Even a fault in one reader must not stop the other files.
            _report(db, committed, error, result)
            return
        if step is None:
            return
        stored, committed = _commit(db, step, seen, settings)
        if not file.cursor.offset:
            began = filter(None, (result.oldest_arrival, *step.reading.sessions.values()))
            result.oldest_arrival = min(began, default=None)
        yield stored, committed.offset - file.cursor.offset


def _commit(db: Database, step: Stretch, seen: Counter[str], settings: Settings) -> tuple[int, Cursor]:
    reading, cursor = step.reading, step.cursor
    found: list[tuple[Observation, int | None]] = []
    for observation in reading.observations:
        observation.source, observation.origin = cursor.source, observation.origin or cursor.path
        scrub(observation, settings.capture.excerpt_chars)
        # In an emptied queue, only a time can show that an entry was put back rather than added.
        may_be_stored = step.from_start and not (step.after_emptying and observation.timestamp is None)
        found.append((observation, _copy_number(observation.key, seen, may_be_stored)))
    bad = (BadLine(line.key, cursor.path, line.line, safe(line.reason)) for line in reading.malformed)
    now = clock.now()
    begun = {label(session): clock.credible(started, now) for session, started in reading.sessions.items()}
    with db.write() as connection:
        if step.from_start and step.first:
            cursors.mark_bad_lines_gone(connection, cursor)
        stored = observations.store(connection, cursor.project_id, found, now)
        sessions.note(connection, cursor.project_id, begun)
        cursors.add_bad_lines(connection, cursor.project_id, bad)
        cursors.save(connection, cursor)
    return stored, cursor


def _copy_number(key: str, seen: Counter[str], may_be_stored: bool) -> int | None:
    """Which of the identical entries this is. None, for one just appended, is "one more than are stored"."""
    if is_own_key(key):
        return 0
    if not may_be_stored:
        return None
    seen[key] = (number := seen.get(key, 0)) + 1
    return number


def problem_with(path: str, error: Exception) -> str:
    problem = safe(explain(error))
    return problem if isinstance(error, EngrainError) or path in problem else f"{path}: {problem}"


def _report(db: Database, cursor: Cursor, error: Exception, result: Ingested) -> None:
    problem = problem_with(cursor.path, error)
    result.report(cursor.source, problem)
    if problem != cursor.problem:
        with db.write() as connection:
            cursors.save(connection, replace(cursor, problem=problem, stamp=""))


def _statuses(paths: Iterable[str]) -> dict[str, Status]:
    found = {}
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError):
            status = os.stat(path)
            found[path] = Status(stamp_of(status), status.st_size, str(status.st_ino))
    return found
