"""The daemon's timers. They only raise flags; the daemon compares the clock with stored times."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from enum import Enum, auto

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from engrain.core.settings import Settings


class Tick(Enum):
    SWEEP = auto()  # Look for changes that no event told of, then as below.
    SCHEDULE = auto()  # See whether a run, the daily job or a reminder is due.


class _Every(BaseTrigger):  # type: ignore[misc]
    """Counts from now. APScheduler's own trigger walks through every tick that a clock jump skipped."""

    def __init__(self, seconds: float) -> None:
        self.interval = timedelta(seconds=seconds)

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return now + self.interval


class Timers:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._periods: dict[Tick, float] = {}
        self._fired: set[Tick] = set()
        self._clock_offset = _clock_offset()
        # DebugExecutor calls a job on the scheduler's own thread, which is all that raising a flag needs.
        self._scheduler = BackgroundScheduler(
            timezone=UTC, executors={"default": DebugExecutor()}, job_defaults={"misfire_grace_time": None}
        )
        self._scheduler.start()

    def follow(self, settings: Settings) -> None:
        periods: dict[Tick, float] = {Tick.SWEEP: settings.daemon.sweep_seconds}
        if (often := min(max(settings.consolidate.interval_seconds / 8, 0.25), 60)) < periods[Tick.SWEEP]:
            periods[Tick.SCHEDULE] = often
        if periods != self._periods:
            self._periods = periods
            self._start_afresh()

    def fired(self) -> set[Tick]:
        offset, before = _clock_offset(), self._clock_offset
        self._clock_offset = offset
        # APScheduler plans by the wall clock: set that back a day, and its jobs would wait for a day.
        if abs(offset - before) > 5:
            self._start_afresh()
            self._fired.update(Tick)
        fired = set(self._fired)
        self._fired -= fired
        return fired

    def close(self) -> None:
        self._scheduler.shutdown()

    def _start_afresh(self) -> None:
        self._scheduler.remove_all_jobs()
        for tick, seconds in self._periods.items():
            self._scheduler.add_job(self._fire, _Every(seconds), [tick], name=tick.name)

    def _fire(self, tick: Tick) -> None:
        self._fired.add(tick)
        self._wake()


def _clock_offset() -> float:
    """Constant, until the machine sleeps or someone sets the clock."""
    return time.time() - time.monotonic()
