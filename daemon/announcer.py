"""Telling the person about ready candidates: once each, a project at a time, and one reminder."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from datetime import datetime, timedelta
from pathlib import Path

from engrain.core.model import Project, State
from engrain.core.scrub import safe
from engrain.core.settings import Settings
from engrain.daemon.backoff import Backoff
from engrain.daemon.logs import log
from engrain.daemon.notices import News, Notice, new_projects_notice, project_notice, summary_notice
from engrain.daemon.state import DELIVERY_FAILURE, notification_state
from engrain.db import candidates, facts, news
from engrain.db.engine import Database
from engrain.worker.consolidate import inbox
from engrain.worker.consolidate.score import best_first

_MOST_AT_ONCE = 3  # More projects than this share one notification.

Show = Callable[[Notice | None], Future[str]]


class Announcer:
    def __init__(self, db: Database, show: Show, wake: Callable[[], None]) -> None:
        self._db, self._show, self._wake = db, show, wake
        # With the candidates, or the new projects, that it tells of.
        self._sending: tuple[Future[str], list[str], list[Path]] | None = None
        self._retry = Backoff(first=2, longest=60)

    @property
    def next_attempt(self) -> float:
        """When to call `announce` again though nothing has changed, on the monotonic clock."""
        return self._retry.until if self._retry.waiting else math.inf

    def announce(self, projects: Collection[Project], settings: Settings, now: datetime) -> None:
        """Start the next notification, if one is due."""
        if self._sending or self._retry.waiting:
            return
        state = notification_state(self._db, settings, now)
        if state.held:
            return
        every = self._news(projects, settings, now)
        with self._db.read() as connection:
            new_projects, words = news.expected(connection)
        notice: Notice | None = None
        if len(every) > _MOST_AT_ONCE or any(one.twins for one in every):
            best = best_first([one.candidates[0] for one in every], now)[0]
            notice = summary_notice(every, projects, best, settings.notify.terminal)
        elif every:
            every = every[:1]
            notice = project_notice(every[0], settings.notify.terminal)
        elif new_projects:
            notice = new_projects_notice(len(new_projects), words)
        elif state.state != "unavailable":  # If it is, we keep asking, so that `status` stays true.
            return
        future = self._show(notice)
        self._sending = future, [id_ for one in every for id_ in one.ids], [] if every else new_projects
        future.add_done_callback(lambda _: self._wake())

    def settle(self, now: datetime) -> bool:
        """Record how the notification under way went. False if there is nothing to record yet."""
        if not self._sending or not self._sending[0].done():
            return False
        future, told_of, mentioned = self._sending
        failure = safe(future.result())
        with self._db.read() as connection:
            changed = facts.get(connection, DELIVERY_FAILURE) != failure
        if changed or ((told_of or mentioned) and not failure):
            with self._db.write() as connection:
                facts.put(connection, DELIVERY_FAILURE, failure)
                candidates.mark_announced(connection, [] if failure else told_of, now)
                if mentioned and not failure:
                    news.note_mentioned(connection, mentioned)
        self._sending = None  # Only now: if the write fails, it is tried again rather than the notification.
        if failure:
            self._retry.lengthen()
            if changed:
                log.warning("notifications unavailable", reason=failure)
        else:
            self._retry.reset()
            if told_of:
                log.info("notified", candidates=len(told_of))
        return True

    def _news(self, projects: Collection[Project], settings: Settings, now: datetime) -> Sequence[News]:
        """A lesson that several projects share is told of once, with the one that has seen most of it."""
        remind_before = now - timedelta(days=settings.notify.remind_after_days)
        known = {project.id: project for project in projects}
        with self._db.read() as connection:
            waiting = candidates.unannounced(connection, remind_before)
            due = {one.candidate.id: one for one in waiting if one.candidate.project_id in known}
            by_project = defaultdict(list)
            for candidate in inbox.leaders(connection, (one.candidate for one in due.values())):
                twins = inbox.twins(connection, candidate)
                # A project that joins a lesson later is no news.
                if due[candidate.id].notified or all(twin.id in due for twin in twins):
                    by_project[candidate.project_id].append((inbox.summed(connection, candidate), twins))
            return [
                News(
                    project,
                    best_first([candidate for candidate, _ in own], now),
                    ready=candidates.counts(connection, project.id)[State.READY],
                    reminder=all(due[candidate.id].notified for candidate, _ in own),
                    twins=[twin for _, twins in own for twin in twins],
                )
                for project in projects
                if (own := by_project[project.id])
            ]
