"""The figures behind `engrain report`."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from engrain.core.model import Project, Scope, State, Voice
from engrain.db import candidates, observations, sessions
from engrain.db.engine import Database
from engrain.db.observations import LIVE
from engrain.worker.consolidate.gates import stops_by_rule
from engrain.worker.upkeep.effect import Effect, effects

_CHARS_PER_TOKEN = 4
_MOST_WEEKS = 26


@dataclass(frozen=True)
class Week:
    start: date
    firsts: int
    repeats: int
    stopped: int  # Repeats that a gate stopped, and the agent did not insist on.


@dataclass(frozen=True)
class Cost:
    """Rules that reach the agent in one way, and their size."""

    when: str
    rules: int
    tokens: int  # An estimate from the number of characters.


@dataclass(frozen=True)
class Report:
    project: Project
    sessions: int
    observations: int
    repeats: int
    stopped: int
    ready: int
    weeks: list[Week]
    effects: list[Effect]
    costs: list[Cost]


def build_report(db: Database, project: Project, now: datetime) -> Report:
    with db.read() as connection:
        found = observations.with_candidates(connection, project.id, LIVE)
        session_count = len(sessions.starts(connection, project.id))
        ready = candidates.counts(connection, project.id)[State.READY]
    firsts: Counter[date] = Counter()
    repeats: Counter[date] = Counter()
    seen: set[str | None] = set()
    for observation, owner in found:
        if observation.voice is not Voice.REQUEST:
            week, is_first = _monday(observation.time), owner is None or owner not in seen
            firsts[week] += is_first
            repeats[week] += observation.count - is_first
            seen.add(owner)
    every_stop = (stop for stops in stops_by_rule(db, project).values() for stop in stops)
    stopped = Counter(_monday(stop.time) for stop in every_stop if not stop.overridden)
    weeks = [Week(day, firsts[day], repeats[day], stopped[day]) for day in _weeks([*firsts, *stopped])]
    measured = effects(db, project, now)
    counts = (session_count, firsts.total() + repeats.total(), repeats.total(), stopped.total(), ready)
    return Report(project, *counts, weeks, measured, _costs(measured))


def _monday(time: datetime) -> date:
    return time.date() - timedelta(days=time.weekday())


def _weeks(active: list[date]) -> list[date]:
    """Up to half a year, ending at the last week in which anything happened."""
    if not active:
        return []
    count = min((max(active) - min(active)).days // 7 + 1, _MOST_WEEKS)
    return [max(active) - timedelta(weeks=back) for back in reversed(range(count))]


def _costs(measured: list[Effect]) -> list[Cost]:
    sizes: dict[str, list[int]] = {"in every session": [], "with matching files": [], "when recalled": []}
    loaded, scoped, recalled = sizes.values()
    for rule in (effect.rule for effect in measured):
        if rule.scope is Scope.PROJECT:
            (scoped if rule.globs else loaded).append(len(rule.text))
        else:
            (loaded if rule.always else recalled).append(len(rule.text))
    return [Cost(when, len(chars), -(-sum(chars) // _CHARS_PER_TOKEN)) for when, chars in sizes.items()]
