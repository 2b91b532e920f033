"""Telling the person about ready candidates: once each, a project at a time, and one reminder."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future
from datetime import datetime, timedelta

from engrain.core.model import Project, State
from engrain.core.scrub import safe
from engrain.core.settings import Settings
from engrain.daemon.backoff import Backoff
from engrain.daemon.desktop import Notice
from engrain.daemon.logs import log
from engrain.daemon.notices import News, project_notice, summary_notice
from engrain.daemon.state import DELIVERY_FAILURE, notification_state
from engrain.db import candidates, facts
from engrain.db.engine import Database
from engrain.worker.consolidate.score import best_first

_MOST_AT_ONCE = 3  # More projects than this share one notification.

Show = Callable[[Notice | None], Future[str]]


class Announcer:
    def __init__(self, db: Database, show: Show, wake: Callable[[], None]) -> None:
        self._db, self._show, self._wake = db, show, wake
        self._sending: tuple[Future[str], list[str]] | None = None  # With the candidates that it tells of.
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
        notice: Notice | None = None
        if len(every) > _MOST_AT_ONCE:
            best = best_first([news.candidates[0] for news in every], now)[0]
            notice = summary_notice(every, best, settings.notify.terminal)
        elif every:
            every = every[:1]
            notice = project_notice(every[0], settings.notify.terminal)
        elif state.state != "unavailable":  # If it is, we keep asking, so that `status` stays true.
            return
        future = self._show(notice)
        self._sending = future, [candidate.id for news in every for candidate in news.candidates]
        future.add_done_callback(lambda _: self._wake())

    def settle(self, now: datetime) -> bool:
        """Record how the notification under way went. False if there is nothing to record yet."""
        if not self._sending or not self._sending[0].done():
            return False
        future, told_of = self._sending
        failure = safe(future.result())
        with self._db.read() as connection:
            changed = facts.get(connection, DELIVERY_FAILURE) != failure
        if changed or (told_of and not failure):
            with self._db.write() as connection:
                facts.put(connection, DELIVERY_FAILURE, failure)
                candidates.mark_announced(connection, [] if failure else told_of, now)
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
        due = defaultdict(list)
        with self._db.read() as connection:
            remind_before = now - timedelta(days=settings.notify.remind_after_days)
            for waiting in candidates.unannounced(connection, remind_before):
                due[waiting.candidate.project_id].append(waiting)
            return [
                News(
                    project,
                    best_first([waiting.candidate for waiting in due[project.id]], now),
                    ready=candidates.counts(connection, project.id)[State.READY],
                    reminder=all(waiting.notified for waiting in due[project.id]),
                )
                for project in projects
                if project.id in due
            ]
