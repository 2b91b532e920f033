"""Keeping up with the enabled projects' files: small appends here, anything larger in a worker."""

import math
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from engrain.core.errors import BusyError, DamagedError, EngrainError, explain
from engrain.core.model import Project
from engrain.core.repository import git_folder
from engrain.core.settings import Settings
from engrain.daemon.logs import log
from engrain.daemon.problems import Problems
from engrain.daemon.runner import Job, Runner
from engrain.daemon.watcher import Activity, Watcher
from engrain.daemon.worker import Work
from engrain.db.engine import Database
from engrain.worker import jobs
from engrain.worker.projects import remember_worktrees
from engrain.worker.registry import all_sources, sources_for

BUDGET_BYTES = 128 << 10
_EVERYTHING = "*"  # In place of a source's name.
_GAP_SECONDS = 0.05  # Between reads of one project, so that a stream of appends is stored in batches.
_BUSY_SECONDS = 0.2
_UNHURRIED_SECONDS = 1.0  # An agent writes its transcript many times a second, and nobody waits for that.
_SECONDS_PER_SHARER = 0.05  # A change in a folder that all projects share costs a read of each.


@dataclass
class _Followed:
    project: Project
    folders: dict[str, list[str]] = field(default_factory=dict)  # By source, as last named.
    unread: set[str] = field(default_factory=set)  # Sources.
    last_read: float = -math.inf


class Collector:
    def __init__(self, db: Database, watcher: Watcher, runner: Runner, problems: Problems) -> None:
        self._db, self._watcher, self._runner, self._problems = db, watcher, runner, problems
        self._followed: dict[int, _Followed] = {}
        self._turns: deque[int] = deque()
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
            self._followed[project.id] = _Followed(project)
            self.read_again(project.id)

    def notice(self, project_id: int, change: Activity) -> None:
        queues = {name for name, source in all_sources().items() if not source.transcript}
        if not change.labels & queues:
            delay = max(_UNHURRIED_SECONDS, _SECONDS_PER_SHARER * change.sharers)
            self._plan(self._routine, project_id, change.labels, delay)
        elif change.sharers > 1:
            self._plan(self._routine, project_id, change.labels, _SECONDS_PER_SHARER * change.sharers)
        else:
            self._plan(self._prompt, project_id, change.labels, 0)

    def read_again(self, project_id: int) -> None:
        self._plan(self._routine, project_id, [_EVERYTHING], 0)

    def sweep(self) -> None:
        """The watcher checks the folders that we know. One project in turn also looks for others."""
        self._watcher.sweep()
        if self._turns:
            self.read_again(self._turns[0])
            self._turns.rotate(-1)
        for project_id in self._followed:
            if self._problems.has(project_id, "read"):
                self.read_again(project_id)

    def read_next(self, settings: Settings, on_news: Callable[[], None]) -> float:
        """Read one project, if one is due. Returns when to call again, on the monotonic clock."""
        for due in (self._prompt, self._routine):
            project_id = min(due, key=due.__getitem__, default=None)
            if project_id is not None and due[project_id] <= time.monotonic():
                self._prompt.pop(project_id, None)
                self._routine.pop(project_id, None)
                if self._read(self._followed[project_id], settings) or self._problems.unpublished:
                    on_news()
                break
        return min((*self._prompt.values(), *self._routine.values()), default=math.inf)

    def _plan(self, due: dict[int, float], project_id: int, sources: Iterable[str], delay: float) -> None:
        if followed := self._followed.get(project_id):
            followed.unread.update(sources)
            when = max(time.monotonic() + delay, followed.last_read + _GAP_SECONDS)
            due[project_id] = min(when, due.get(project_id, when))

    def _read(self, followed: _Followed, settings: Settings) -> int:
        project, names = followed.project, followed.unread
        followed.unread, followed.last_read = set(), time.monotonic()
        # Only a read of everything can tell that a problem is over.
        everything = _EVERYTHING in names or self._problems.has(project.id, "read")
        sources = [source for source in sources_for(project) if everything or source.name in names]
        try:
            if everything:
                project = followed.project = remember_worktrees(self._db, project)
            # Watching comes first, so that whatever the read misses raises an event.
            self._watch(followed, [source.name for source in sources])
            if self._runner.is_working_on(project.id):  # Draining would wait for the worker; it follows it.
                project = replace(project, drain=False)
            read = jobs.collect(self._db, project, settings, sources=sources, budget=BUDGET_BYTES)
        except BusyError:
            self._plan(self._routine, project.id, names, _BUSY_SECONDS)
            return 0
        except DamagedError:
            raise
        except Exception as error:
            if not isinstance(error, EngrainError | OSError) and not self._problems.has(project.id, "read"):
                log.exception("read failed", project=project.path)
            self._problems.set(project.id, "read", [_naming(project, explain(error))])
            return 0
        self._problems.set(project.id, "read", read.problems)
        bulk = Job(Work.COLLECT, project.id, str(project.path))
        if read.deferred:
            self._runner.want(bulk)
        elif everything:
            self._runner.withdraw(bulk)
        if read.stored:
            log.info("stored", project=project.path, observations=read.stored)
        return read.stored

    def _watch(self, followed: _Followed, names: Iterable[str]) -> None:
        project = followed.project
        for name in names:
            try:
                followed.folders[name] = list(map(str, all_sources()[name].folders(project)))
            except (OSError, EngrainError):  # Reading the source reports it.
                continue
        # A worktree that is added, and a project that comes back, bring folders that no source can name yet.
        awaited = [Path(shared, "worktrees")] if (shared := git_folder(str(project.path))) else []
        everything = awaited if project.path.is_dir() else [project.path]
        wanted = followed.folders | {_EVERYTHING: list(map(str, everything))}
        self._problems.set(project.id, "watch", self._watcher.watch(project.id, wanted, project.roots))


def _naming(project: Project, message: str) -> str:
    return message if str(project.path) in message else f"{project.path}: {message}"
