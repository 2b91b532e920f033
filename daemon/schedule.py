"""Which jobs are due."""

import time
from collections.abc import Collection
from datetime import datetime

from engrain.core.model import Project
from engrain.core.settings import Settings
from engrain.daemon.runner import Job, Runner
from engrain.daemon.worker import Work
from engrain.db import observations
from engrain.db.engine import Database
from engrain.worker import jobs


class Schedule:
    def __init__(self, db: Database, runner: Runner) -> None:
        self._db, self._runner = db, runner
        self._waiting_since: dict[tuple[int, datetime | None], float] = {}  # By project and its last run.

    def request_due_jobs(self, enabled: Collection[Project], settings: Settings, now: datetime) -> None:
        with self._db.read() as connection:
            new = observations.new_by_project(connection)
        waiting = ((project.id, project.last_run) for project in enabled if project.id in new)
        self._waiting_since = {key: self._waiting_since.get(key, time.monotonic()) for key in waiting}
        for project in enabled:
            due = project.id in new and self._is_due(project, new[project.id], settings, now)
            self._runner.request(Job(Work.CONSOLIDATE, project.id, str(project.path)), due)
        self._runner.request(Job(Work.DAILY), jobs.daily_is_due(self._db, now))

    def _is_due(self, project: Project, new: int, settings: Settings, now: datetime) -> bool:
        # The time waited counts too, in case the wall clock stands still or was set back.
        waited = time.monotonic() - self._waiting_since[project.id, project.last_run]
        due = jobs.is_due(project, new, settings, now) or waited >= settings.consolidate.interval_seconds
        return due and project.path.is_dir()
