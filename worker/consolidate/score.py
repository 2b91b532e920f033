"""How much a candidate matters, and whether its evidence is enough."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from engrain.core.model import Candidate, Observation, Type, Voice

WEIGHTS = {Type.ERROR: 1.0, Type.CORRECTION: 1.5, Type.DISCOVERY: 2.0}
READY_OCCURRENCES = 3
READY_SESSIONS = 2


def score(candidate: Candidate, now: datetime) -> float:
    age = now - candidate.last_seen
    recency = 3 if age <= timedelta(hours=24) else 1 if age <= timedelta(days=7) else 0
    return (2 * candidate.count + recency) * WEIGHTS[candidate.type]


def best_first(candidates: Iterable[Candidate], now: datetime) -> list[Candidate]:
    return sorted(candidates, key=lambda c: (-score(c, now), -c.draft.confidence, c.id))


def occurrences(observations: Iterable[Observation]) -> int:
    return sum(observation.count for observation in observations)


def keeps_recurring(observations: Sequence[Observation]) -> bool:
    """Three occurrences, in two sessions where the source records them."""
    sessions = {observation.session for observation in observations}
    spread = None in sessions or len(sessions) >= READY_SESSIONS
    return spread and occurrences(observations) >= READY_OCCURRENCES


def broken_since(written: datetime, evidence: Iterable[Observation]) -> list[Observation]:
    """The occurrences after a rule was written. An entry that stands for several counts once."""
    return [replace(o, count=1) for o in evidence if o.time > written and o.voice is not Voice.REQUEST]
