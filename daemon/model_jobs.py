"""The model's work. It has a worker of its own, so a slow model holds up nothing else."""

import math
import time
from collections.abc import Callable, Collection

from engrain.core import clock
from engrain.core.model import Project
from engrain.core.settings import AssistSettings, Settings
from engrain.daemon.problems import Problems
from engrain.daemon.runner import Job, Runner
from engrain.daemon.worker import Work
from engrain.db.engine import Database
from engrain.worker.model_work import model_work_is_due

_LONGEST_JOB_SECONDS = 86_400  # Each call has a timeout of its own.
_REST_PER_LOOK = 50  # With thousands of sessions, seeing what is due takes at most a fiftieth of the time.


class ModelJobs:
    def __init__(self, db: Database, problems: Problems, wake: Callable[[], None]) -> None:
        self._db, self._settings = db, Settings()
        self.runner = Runner(problems, wake, _LONGEST_JOB_SECONDS)
        self._projects: dict[int, Project] = {}
        # On the monotonic clock.
        self._look_at, self._rest_until = math.inf, 0.0

    def follow(self, enabled: Collection[Project], settings: Settings) -> None:
        """Stop at once any work whose consent has changed, and see soon what is due."""
        shown = {project.id: project for project in enabled if project.may_be_shown_to(settings.assist)}
        for id_, before in self._projects.items():
            if _consent(shown.get(id_), settings.assist) != _consent(before, self._settings.assist):
                self.runner.cancel(id_)
        if settings != self._settings:
            self.runner.retry_now()
        self._projects, self._settings, self._look_at = shown, settings, self._rest_until

    def start_next(self, is_busy: Callable[[int], bool]) -> float:
        """A project that `is_busy` waits. Returns when to call again, on the monotonic clock."""
        if time.monotonic() >= self._look_at:
            started = time.thread_time()
            for project in self._projects.values():
                job = Job(Work.MODEL, project.id, str(project.path))
                if not is_busy(project.id):
                    due = model_work_is_due(self._db, project, self._settings, clock.now())
                    self.runner.request(job, due and project.path.is_dir())
            self._look_at = math.inf
            self._rest_until = time.monotonic() + (time.thread_time() - started) * _REST_PER_LOOK
        return min(self._look_at, self.runner.start_next())


def _consent(project: Project | None, assist: AssistSettings) -> tuple[str, bool] | None:
    """Where a project's text may go, and whether digests may."""
    return (assist.recipient, project.reads_deeply(assist)) if project else None
