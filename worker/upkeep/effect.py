"""Whether a rule worked: how often its mistake happened per session, before and after approval."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from engrain.core.model import Observation, Project, Rule, State, Voice
from engrain.db import candidates, observations, projects, sessions
from engrain.db import rules as stored_rules
from engrain.db.engine import Database
from engrain.db.recall_index import EVERY_PROJECT, recall_counts
from engrain.worker.consolidate.gates import Stop, stops_by_rule
from engrain.worker.consolidate.score import broken_since, keeps_recurring, occurrences
from engrain.worker.rulebook import current_rules

# A rule works once the old rate would have brought this many occurrences, and under a third came.
_TELLING_OCCURRENCES = 3
_TELLING_SESSIONS = 5
_HALF_LIFE_DAYS = 180


class Standing(StrEnum):
    WORKING = "working"
    BROKEN = "still being broken"
    TOO_EARLY = "too early to tell"


@dataclass(frozen=True)
class Period:
    occurrences: int
    sessions: int

    @property
    def per_session(self) -> float | None:
        return self.occurrences / self.sessions if self.sessions else None


@dataclass(frozen=True)
class Effect:
    rule: Rule
    evidence: Sequence[Observation]
    before: Period
    after: Period
    recalled: int
    standing: Standing
    confidence: float
    stops: int = 0
    heeded: int = 0  # The stops after which the agent did not send the same command again.


def effects(db: Database, project: Project, now: datetime) -> list[Effect]:
    return _measured(db, current_rules(db, project), [project], now)


def global_effects(db: Database, now: datetime) -> list[Effect]:
    """Of the rules for all projects, in all of them together."""
    with db.read() as connection:
        for_all = [rule for rule in stored_rules.of_project(connection, EVERY_PROJECT) if rule.active]
        every = projects.every(connection)
    return _measured(db, for_all, [*every, Project(Path(), EVERY_PROJECT)], now)


def _measured(db: Database, rules: Sequence[Rule], where: Sequence[Project], now: datetime) -> list[Effect]:
    evidence, stops = defaultdict[str, list[Observation]](list), defaultdict[str, list[Stop]](list)
    starts, recalled = dict[str, datetime](), Counter[str]()
    for project in where if rules else ():
        with db.read() as connection:
            every = candidates.in_states(connection, project.id, list(State))
            linked = {candidate.id: candidate.rule_id for candidate in every if candidate.rule_id}
            for candidate_id, members in observations.evidence(connection, linked).items():
                evidence[linked[candidate_id]] += [o for o in members if o.voice is not Voice.REQUEST]
            starts |= sessions.starts(connection, project.id)
            recalled.update(recall_counts(connection, project.id))
        for rule_id, made in stops_by_rule(db, project).items():
            stops[rule_id] += made
    return [
        replace(
            _effect(rule, evidence[rule.id], starts, recalled.get(rule.id, 0), now),
            stops=len(stops[rule.id]),
            heeded=sum(not stop.overridden for stop in stops[rule.id]),
        )
        for rule in rules
    ]


def _effect(
    rule: Rule, evidence: list[Observation], starts: dict[str, datetime], recalled: int, now: datetime
) -> Effect:
    later = broken_since(rule.approved_at, evidence)
    earlier = [o for o in evidence if o.time <= rule.approved_at]
    # Sessions from before the mistake first appeared had no chance to make it.
    first = min((min(o.time, starts.get(o.session or "", o.time)) for o in earlier), default=rule.approved_at)
    before = Period(
        occurrences(earlier), sum(first <= start <= rule.approved_at for start in starts.values())
    )
    sessions_after = {session for session, start in starts.items() if start > rule.approved_at}
    after = Period(len(later), len(sessions_after | {o.session for o in later if o.session}))
    expected = (before.per_session or 0) * after.sessions
    if keeps_recurring(later):
        standing = Standing.BROKEN
    elif after.sessions >= _TELLING_SESSIONS and expected >= max(_TELLING_OCCURRENCES, 3 * after.occurrences):
        standing = Standing.WORKING
    else:
        standing = Standing.TOO_EARLY
    return Effect(rule, evidence, before, after, recalled, standing, _confidence(rule, evidence, now))


def _confidence(rule: Rule, evidence: Sequence[Observation], now: datetime) -> float:
    """Each occurrence closes a tenth of the gap to certainty; quiet time takes away up to half."""
    supported = 1 - (1 - rule.confidence) * 0.9 ** min(max(occurrences(evidence) - 1, 0), 30)
    quiet_days = max((now - max([rule.approved_at, *(o.time for o in evidence)])).days, 0)
    return float(supported * (1 + 0.5 ** (quiet_days / _HALF_LIFE_DAYS)) / 2)
