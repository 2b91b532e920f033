"""The model's work. It has a worker of its own, so a slow model holds up nothing else."""

import math
import time
from collections.abc import Callable, Collection, Iterable

from engrain.core import clock
from engrain.core.model import Project
from engrain.core.settings import AssistSettings, Settings
from engrain.daemon.problems import Problems
from engrain.daemon.runner import Job, Runner
from engrain.daemon.worker import Work
from engrain.db import decisions
from engrain.db.engine import Database
from engrain.worker.model_work import model_work_is_due

_LONGEST_JOB_SECONDS = 86_400  # Each call has a timeout of its own.
_REST_PER_LOOK = 50  # With thousands of sessions, seeing what is due takes at most a fiftieth of the time.


class ModelJobs:
    def __init__(self, db: Database, problems: Problems, wake: Callable[[], None]) -> None:
        self._db, self._settings = db, Settings()
        self.runner = Runner(problems, wake, _LONGEST_JOB_SECONDS)
        self._projects: dict[int, Project] = {}
        self._last_decision = 0
        self._unsure: set[int] = set()  # The projects for which something may have become due.
        self._rest_until = 0.0  # On the monotonic clock.

    def follow(self, enabled: Collection[Project], settings: Settings) -> None:
        """Stop at once any work whose consent has changed, and see soon what other changes have made due."""
        shown = {project.id: project for project in enabled if project.may_be_shown_to(settings.assist)}
        for id_, before in self._projects.items():
            if _consent(shown.get(id_), settings.assist) != _consent(before, self._settings.assist):
                self.runner.cancel(id_)
        if settings != self._settings:
            self.runner.retry_now()
        with self._db.read() as connection:
            decision = decisions.latest_id(connection)
        same = self._projects if (settings, decision) == (self._settings, self._last_decision) else {}
        self._unsure.update(id_ for id_, project in shown.items() if project != same.get(id_))
        self._projects, self._settings, self._last_decision = shown, settings, decision

    def look_again(self, project_ids: Iterable[int]) -> None:
        """Not after an append: looking counts every unread session, and one that goes on is not due."""
        self._unsure.update(project_ids)

    def start_next(self, is_busy: Callable[[int], bool]) -> float:
        """A project that `is_busy` waits. Returns when to call again, on the monotonic clock."""
        if self._unsure and time.monotonic() >= self._rest_until:
            started = time.thread_time()
            for project in self._projects.values():
                if project.id in self._unsure and not is_busy(project.id):
                    due = model_work_is_due(self._db, project, self._settings, clock.now())
                    job = Job(Work.MODEL, project.id, str(project.path))
                    self.runner.request(job, due and project.path.is_dir())
            self._unsure.clear()
            self._rest_until = time.monotonic() + (time.thread_time() - started) * _REST_PER_LOOK
        return min(self._rest_until if self._unsure else math.inf, self.runner.start_next())


def _consent(project: Project | None, assist: AssistSettings) -> tuple[str, bool] | None:
    """Where a project's text may go, and whether digests may."""
    return (assist.recipient, project.reads_deeply(assist)) if project else None
