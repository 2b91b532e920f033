"""Keeping up with the enabled projects' files: small appends here, anything larger in a worker."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from engrain.core.errors import BusyError, DamagedError, EngrainError, explain
from engrain.core.model import Project
from engrain.core.settings import Settings
from engrain.core.source import Source
from engrain.daemon.following import EVERYTHING, Followed, Unread
from engrain.daemon.logs import log
from engrain.daemon.problems import Problems
from engrain.daemon.runner import Job, Runner
from engrain.daemon.watcher import Activity, Watcher
from engrain.daemon.worker import Work
from engrain.db.engine import Database
from engrain.worker import jobs
from engrain.worker.ingest.run import Ingested
from engrain.worker.projects import remember_worktrees
from engrain.worker.registry import queue_sources, sources_for

BUDGET_BYTES = 128 << 10
_GAP_SECONDS = 0.05  # Between reads of one project, so that a stream of appends is stored in batches.
_BUSY_SECONDS = 0.2
_REST_PER_TRY = 20  # A search has looked at every session by the time it finds another reader at work.
_UNHURRIED_SECONDS = 1.0  # An agent writes its transcript many times a second, and nobody waits for that.
_SECONDS_PER_SHARER = 0.05  # A change in a folder that all projects share costs a look for each.
# A session that is costly to read, as a long one in a database is, is read less often.
_REST_PER_READ = 700
_LONGEST_REST_SECONDS = 10


class Collector:
    def __init__(self, db: Database, watcher: Watcher, runner: Runner, problems: Problems) -> None:
        self._db, self._watcher, self._runner, self._problems = db, watcher, runner, problems
        self._followed: dict[int, Followed] = {}
        self._turns: deque[int] = deque()
        self._queues = {source.name: source for source in queue_sources()}
        # When to read each project, on the monotonic clock. An append goes before any routine read.
        self._prompt: dict[int, float] = {}
        self._routine: dict[int, float] = {}

    def follow(self, projects: Collection[Project]) -> None:
        """Collect for these projects and no others."""
        for project_id in self._followed.keys() - {project.id for project in projects}:
            log.info("project disabled", project=self._followed.pop(project_id).project.path)
            self._turns.remove(project_id)
            self._prompt.pop(project_id, None)
            self._routine.pop(project_id, None)
            self._watcher.forget(project_id)
            self._runner.cancel(project_id)
            self._problems.forget(project_id)
        for project in projects:
            known = self._followed.get(project.id)
            if not known:
                log.info("watching", project=project.path)
                self._turns.append(project.id)
            elif replace(known.project, last_run=project.last_run) == project:
                continue
            elif known.project.transcripts and not project.transcripts:
                self._runner.cancel(project.id)
            self._followed[project.id] = Followed(project)
            self.read_again(project.id)

    def notice(self, project_id: int, change: Activity) -> None:
        if not (followed := self._followed.get(project_id)):
            return
        paths = {
            name: heeded for name, found in change.paths.items() if (heeded := self._heeded(name, found))
        }
        if not (paths or change.unknown or change.rearranged):
            return
        followed.unread.add(change.unknown, paths, change.rearranged)
        shared = _SECONDS_PER_SHARER * change.sharers
        if self._queues.keys().isdisjoint(change.unknown | paths.keys()):
            rest = min(_REST_PER_READ * min(followed.costs), _LONGEST_REST_SECONDS)
            self._plan(self._routine, project_id, (), max(_UNHURRIED_SECONDS, shared, rest))
        elif change.sharers > 1:
            self._plan(self._routine, project_id, (), shared)
        else:
            self._plan(self._prompt, project_id, (), 0)

    def read_again(self, project_id: int) -> None:
        self._plan(self._routine, project_id, [EVERYTHING], 0)

    def follow_up(self, job: Job) -> None:
        """A worker has ended. Queues were not drained meanwhile, and a bulk read may have left something."""
        self._plan(
            self._routine, job.project_id, [EVERYTHING] if job.work is Work.COLLECT else self._queues, 0
        )

    def sweep(self) -> None:
        """The watcher checks the folders that we know. Searches look for files in others.

        One project in turn is searched whole, and of the others, the sources that are in use.
        """
        self._watcher.sweep()
        if self._turns:
            self.read_again(self._turns[0])
            self._turns.rotate(-1)
        for project_id, followed in self._followed.items():
            if sources := followed.in_use | followed.problems.keys():
                self._plan(self._routine, project_id, sources, 0)

    def read_next(self, settings: Settings, on_read: Callable[[Project, Ingested], None]) -> float:
        """Read one project, if one is due. Returns when to call again, on the monotonic clock."""
        # A change in a shared folder is nothing to most projects, and those do not count as the one.
        while (project_id := self._next_due()) is not None:
            self._prompt.pop(project_id, None)
            self._routine.pop(project_id, None)
            followed = self._followed[project_id]
            if read := self._read(followed, settings):
                on_read(followed.project, read)
                break
        return min((*self._prompt.values(), *self._routine.values()), default=math.inf)

    def _heeded(self, name: str, paths: set[str]) -> set[str]:
        queue = self._queues.get(name)
        return {path for path in paths if not queue or queue.heeds(os.path.basename(path))}

    def _next_due(self) -> int | None:
        for due in (self._prompt, self._routine):
            project_id = min(due, key=due.__getitem__, default=None)
            if project_id is not None and due[project_id] <= time.monotonic():
                return project_id
        return None

    def _plan(self, due: dict[int, float], project_id: int, sources: Iterable[str], delay: float) -> None:
        if followed := self._followed.get(project_id):
            followed.unread.sources.update(sources)
            when = max(time.monotonic() + delay, followed.last_read + _GAP_SECONDS)
            due[project_id] = min(when, due.get(project_id, when))

    def _read(self, followed: Followed, settings: Settings) -> Ingested | None:
        """None if there was nothing to read."""
        project, unread, started = followed.project, followed.unread, time.thread_time()
        followed.unread, followed.last_read = Unread(), time.monotonic()
        everything = (
            EVERYTHING in unread.sources or EVERYTHING in unread.paths or EVERYTHING in followed.problems
        )
        try:
            if everything:
                project = followed.project = remember_worktrees(self._db, project)
            whole, parts = self._prepare(followed, unread, everything)
            if not whole and not parts:
                return None
            if self._runner.is_working_on(project.id):  # Draining would wait for the worker; it follows it.
                project = replace(project, drain=False)
            sources = [source for source in sources_for(project) if source.name in whole | parts.keys()]
            read = jobs.collect(self._db, project, settings, sources=sources, only=parts, budget=BUDGET_BYTES)
        except BusyError:
            followed.unread.add(unread.sources, unread.paths, False)
            rest = _REST_PER_TRY * (time.thread_time() - started)
            self._plan(self._routine, project.id, (), max(_BUSY_SECONDS, rest))
            return Ingested()
        except DamagedError:
            raise
        except Exception as error:
            if not isinstance(error, EngrainError | OSError) and EVERYTHING not in followed.problems:
                log.exception("read failed", project=project.path)
            followed.problems.clear()
            self._note_problems(followed, {EVERYTHING: [_naming(project, explain(error))]}, ())
            return Ingested()
        # Only a search can tell that a problem is over.
        self._note_problems(followed, read.problems_by_source, {EVERYTHING, *whole})
        followed.in_use = (followed.in_use - whole) | parts.keys()
        if not whole:
            followed.costs.append(time.thread_time() - started)
        bulk = Job(Work.COLLECT, project.id, str(project.path))
        if read.deferred:
            self._runner.want(bulk)
        elif everything:
            self._runner.withdraw(bulk)
        if read.stored:
            log.info("stored", project=project.path, observations=read.stored)
        return read

    def _prepare(
        self, followed: Followed, unread: Unread, everything: bool
    ) -> tuple[set[str], dict[str, set[str]]]:
        """The sources to search, and the files to read of others.

        Watching comes first, so that whatever the read misses raises an event.
        """
        whole, parts = set[str](), dict[str, set[str]]()
        if unread.rearranged and not everything:
            self._watch(followed)
        for source in sources_for(followed.project):
            files: set[str] | None = None
            if not everything and source.name not in unread.sources:
                if source.name not in unread.paths:
                    continue
                files = self._affected(followed, source, unread.paths[source.name])
            if files is None:
                whole.add(source.name)
                followed.name_folders(source)
            elif files:
                parts[source.name] = files
        if whole:
            self._watch(followed)
        return whole, parts

    def _affected(self, followed: Followed, source: Source, changed: set[str]) -> set[str] | None:
        files, paths = set[str](), list(changed)
        while paths:
            if (found := followed.affected(source, paths)) is None:
                return None
            files |= found[0]
            if paths := found[1]:  # New folders, which may fill until they are watched.
                self._watch(followed)
                changed.update(paths)  # For the next try, if this read has to wait.
        return files

    def _watch(self, followed: Followed) -> None:
        project = followed.project
        refusals = self._watcher.watch(project.id, followed.wanted_folders(), project.roots)
        self._problems.set(project.id, "watch", refusals)

    def _note_problems(self, followed: Followed, found: dict[str, list[str]], over: Collection[str]) -> None:
        known = {name: problems for name, problems in followed.problems.items() if name not in over}
        for name, problems in found.items():
            known[name] = list(dict.fromkeys([*known.get(name, ()), *problems]))
        followed.problems = known
        self._problems.set(followed.project.id, "read", (one for each in known.values() for one in each))


def _naming(project: Project, message: str) -> str:
    return message if str(project.path) in message else f"{project.path}: {message}"
