"""The daemon's one working thread. Watches, timers and workers only wake it; all decisions are made here."""

import math
import os
import time
from contextlib import ExitStack, closing, suppress
from enum import Enum, auto
from pathlib import Path

from engrain.core import clock, paths
from engrain.core.errors import DamagedError, EngrainError, explain
from engrain.core.model import Project, State
from engrain.core.settings import Settings, load_settings
from engrain.daemon.announcer import Announcer
from engrain.daemon.backoff import Backoff
from engrain.daemon.collector import Collector
from engrain.daemon.desktop import Desktop
from engrain.daemon.logs import log
from engrain.daemon.model_jobs import ModelJobs
from engrain.daemon.problems import NO_PROJECT, Problems
from engrain.daemon.runner import Runner
from engrain.daemon.schedule import Schedule
from engrain.daemon.state import notification_state
from engrain.daemon.supervisor import tell_systemd
from engrain.daemon.timers import Tick, Timers
from engrain.daemon.upgrade import RunningCode
from engrain.daemon.wakeup import Wakeup
from engrain.daemon.watcher import Activity, Watcher
from engrain.db import candidates, projects
from engrain.db.engine import Database
from engrain.worker.ingest.run import Ingested
from engrain.worker.sessions.unread import may_be_finished

_REFRESH_SECONDS = 0.2  # After a change to the database or the settings; what follows meanwhile joins it.
_COMMIT_SECONDS = 1.5  # A write is seen before its commit is, so there is one more look after the last.
_LONGEST_WAIT_SECONDS = 60


class Ending(Enum):
    STOPPED = auto()
    DATABASE_CHANGED = auto()
    UPGRADED = auto()


class Daemon:
    """Runs for as long as one database file and one version of the code last."""

    def __init__(
        self, db: Database, settings: Settings, wakeup: Wakeup, desktop: Desktop, code: RunningCode
    ) -> None:
        self._db, self.settings, self._wakeup, self._code = db, settings, wakeup, code
        self._revision = db.revision()
        self._parts = ExitStack()
        self._problems = Problems()
        self._watcher = self._parts.enter_context(closing(Watcher(wakeup.ring)))
        self._timers = self._parts.enter_context(closing(Timers(wakeup.ring)))
        self._runner = self._parts.enter_context(closing(Runner(self._problems, wakeup.ring)))
        self._model_jobs = ModelJobs(db, self._problems, wakeup.ring)
        self._parts.callback(self._model_jobs.runner.close)
        self._collector = Collector(db, self._watcher, self._runner, self._problems)
        self._schedule = Schedule(db, self._runner)
        self._desktop = desktop
        self._announcer = Announcer(db, desktop.show, wakeup.ring)
        self._enabled: list[Project] = []
        # On the monotonic clock.
        self._refresh_at = self._announce_at = self._next_step = 0.0
        self._check_at = self._check_again_at = math.inf  # For what other processes have written.
        self._schedule_at = math.inf
        self._settings_names: set[str] = set()

    def run(self) -> Ending:
        pause = Backoff(first=0.5, longest=30)
        with self._parts:
            while not self._wakeup.stopping:
                try:
                    if not pause.waiting:
                        if ending := self._step():
                            return ending
                        pause.reset()
                        self._problems.set(NO_PROJECT, "run")
                except DamagedError as error:
                    log.error("database damaged", error=str(error))
                    return Ending.DATABASE_CHANGED
                except Exception as error:  # A full disk, or a database locked for long, may well pass.
                    self._report(error)
                    pause.lengthen()
                wake_at = pause.until or self._next_step
                self._wakeup.wait(min(wake_at - time.monotonic(), _LONGEST_WAIT_SECONDS))
                tell_systemd("WATCHDOG=1")
        return Ending.STOPPED

    def _step(self) -> Ending | None:
        if self._db.was_replaced():
            return Ending.DATABASE_CHANGED
        ticks = self._timers.fired()
        if Tick.SWEEP in ticks:
            if self._code.has_successor():
                return Ending.UPGRADED
            self._collector.sweep()
        self._take_changes()
        job, model_job = self._runner.finished(), self._model_jobs.runner.finished()
        if job:
            self._collector.follow_up(job)
        if ticks:
            self._model_jobs.look_again(project.id for project in self._enabled)
        self._model_jobs.look_again(one.project_id for one in (job, model_job) if one)
        if ticks or job or model_job or self._was_written_by_others() or time.monotonic() >= self._refresh_at:
            if self._db.revision() != self._revision:
                return Ending.UPGRADED if self._code.has_successor() else Ending.DATABASE_CHANGED
            self._refresh()
        elif time.monotonic() >= self._schedule_at:
            self._request_due_jobs()
        if self._announcer.settle(clock.now()) or time.monotonic() >= self._announce_at:
            # A worker stores candidates before it links them to those of other projects, told of already.
            settled = [project for project in self._enabled if not self._runner.is_working_on(project.id)]
            self._announcer.announce(settled, self.settings, clock.now())
            self._announce_at = self._announcer.next_attempt
        next_read = self._collector.read_next(self.settings, self._after_read)
        next_job = min(self._runner.start_next(), self._model_jobs.start_next(self._runner.is_working_on))
        if self._problems.unpublished:
            self._refresh_soon()
        own = (self._refresh_at, self._check_at, self._check_again_at, self._schedule_at, self._announce_at)
        self._next_step = min(next_read, next_job, *own)
        return None

    def _take_changes(self) -> None:
        for project_id, change in self._watcher.changes().items():
            if project_id == NO_PROJECT:
                self._notice_own(change)
            else:
                self._collector.notice(project_id, change)

    def _notice_own(self, change: Activity) -> None:
        names = {os.path.basename(path) for found in change.paths.values() for path in found}
        if change.unknown or change.rearranged or names & self._settings_names:
            self._refresh_soon()
        self._check_at = min(self._check_at, time.monotonic() + _REFRESH_SECONDS)
        self._check_again_at = time.monotonic() + _COMMIT_SECONDS

    def _was_written_by_others(self) -> bool:
        """Most writes to the database are our own, which need no refresh."""
        if time.monotonic() < min(self._check_at, self._check_again_at):
            return False
        self._check_at = math.inf
        if time.monotonic() >= self._check_again_at:
            self._check_again_at = math.inf
        return self._db.was_written_by_others()

    def _after_read(self, project: Project, read: Ingested) -> None:
        if read.stored:
            self._schedule_at = min(self._schedule_at, time.monotonic() + _REFRESH_SECONDS)
        if read.oldest_arrival and may_be_finished(read.oldest_arrival, clock.now()):
            self._model_jobs.look_again([project.id])

    def _request_due_jobs(self) -> None:
        self._schedule.request_due_jobs(self._enabled, self.settings, clock.now())
        self._schedule_at = math.inf

    def _refresh_soon(self) -> None:
        self._refresh_at = min(self._refresh_at, time.monotonic() + _REFRESH_SECONDS)

    def _refresh(self) -> None:
        """Catch up with the settings, the database and the clock."""
        # The settings may be a link into a folder of dotfiles.
        settings_files = (paths.config_file(), os.path.realpath(paths.config_file()))
        self._settings_names = set(map(os.path.basename, settings_files))
        own_folders = [paths.data_dir(), *map(os.path.dirname, settings_files)]
        self._problems.set(NO_PROJECT, "watch", self._watcher.watch(NO_PROJECT, {"own": own_folders}))
        self._reload_settings()
        with self._db.read() as connection:
            self._enabled = projects.enabled(connection)
        self._collector.follow(self._enabled)
        self._request_due_jobs()
        self._model_jobs.follow(self._enabled, self.settings)
        self._desktop.tend(self._awaits_review, self._may_notify)
        self._problems.publish(self._db)
        self._refresh_at, self._announce_at = math.inf, 0

    def _awaits_review(self, path: Path | None) -> bool:
        meant = (project for project in self._enabled if path in (None, project.path))
        with self._db.read() as connection:
            return any(candidates.counts(connection, project.id)[State.READY] for project in meant)

    def _may_notify(self) -> bool:
        return not notification_state(self._db, self.settings, clock.now()).held

    def _reload_settings(self) -> None:
        try:
            settings = load_settings()
        except (EngrainError, OSError) as error:
            self._problems.set(NO_PROJECT, "settings", [explain(error)])
        else:
            if settings != self.settings or self._problems.has(NO_PROJECT, "settings"):
                log.info("settings changed")
                self._runner.retry_now()
            self.settings = settings
            self._problems.set(NO_PROJECT, "settings")
        self._timers.follow(self.settings)

    def _report(self, error: Exception) -> None:
        if not isinstance(error, EngrainError | OSError) and not self._problems.has(NO_PROJECT, "run"):
            log.exception("unexpected error")
        self._problems.set(NO_PROJECT, "run", [f"The daemon is held up: {explain(error)}"])
        self._refresh_at = 0
        with suppress(EngrainError, OSError):
            self._problems.publish(self._db)
