"""Candidates as the person is offered them: a lesson that several projects share is one.

What comes from here draws on every project, so it is neither stored nor shown to a model.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from engrain.core.model import OPEN, Candidate, Gate, Observation, Replay
from engrain.db import candidates, observations, projects


def twins(connection: Connection, candidate: Candidate) -> list[Candidate]:
    """The undecided candidates for its lesson in the other enabled projects, as they are stored."""
    if not candidate.shared or candidate.state not in OPEN:
        return []
    enabled = {project.id for project in projects.enabled(connection)}
    others = (other for other in candidates.linked(connection, candidate.shared) if other.id != candidate.id)
    alike = (other for other in others if other.state in OPEN and other.rule_id == candidate.rule_id)
    return [other for other in alike if other.project_id in enabled]


def whole_evidence(connection: Connection, offered: Iterable[Candidate]) -> dict[str, list[Observation]]:
    """Each candidate's observations and its twins', oldest first."""
    ids = {one.id: [one.id, *(twin.id for twin in twins(connection, one))] for one in offered}
    found = observations.evidence(connection, {id_ for members in ids.values() for id_ in members})
    return {
        id_: sorted((seen for member in members for seen in found[member]), key=lambda o: (o.time, o.id))
        for id_, members in ids.items()
    }


def as_offered(connection: Connection, candidate: Candidate) -> Candidate:
    """A stored candidate with the counts and gate of all its projects, and worded from all their evidence."""
    from engrain.worker.consolidate.build import DRAFTED_FROM
    from engrain.worker.consolidate.drafting.draft import draft

    whole = summed(connection, candidate)
    if whole is candidate or whole.draft.model or not whole.draft.rule:
        return whole
    evidence = whole_evidence(connection, [candidate])[candidate.id][-DRAFTED_FROM:]
    common = draft(evidence) if evidence else whole.draft
    return (
        replace(whole, draft=common) if common.rule and common.confidence >= whole.draft.confidence else whole
    )


def summed(connection: Connection, candidate: Candidate) -> Candidate:
    """As `as_offered`, with the best wording that any one project has. The daemon imports no drafting."""
    if not (others := twins(connection, candidate)):
        return candidate
    every = sorted([candidate, *others], key=_most_seen)
    worded = max((c.draft for c in every), key=lambda d: (bool(d.rule), bool(d.model), d.confidence))
    return replace(
        candidate,
        draft=worded,
        count=sum(c.count for c in every),
        sessions=sum(c.sessions for c in every),
        first_seen=min(c.first_seen for c in every),
        last_seen=max(c.last_seen for c in every),
        gate=_common_gate(every),
    )


def once_each(connection: Connection, stored: Iterable[Candidate]) -> list[Candidate]:
    return [as_offered(connection, candidate) for candidate in leaders(connection, stored)]


def leaders(connection: Connection, stored: Iterable[Candidate]) -> list[Candidate]:
    """One for each lesson: that of the project that has seen most of it."""
    found, covered = [], set[str]()
    for candidate in sorted(stored, key=_most_seen):
        if candidate.id not in covered:
            found.append(candidate)
            covered.update(twin.id for twin in twins(connection, candidate))
    return found


def project_ids(connection: Connection, candidate: Candidate) -> list[int]:
    """Where its lesson was seen, its own project first."""
    return list(dict.fromkeys(one.project_id for one in (candidate, *twins(connection, candidate))))


def _most_seen(candidate: Candidate) -> tuple[int, str]:
    return -candidate.count, candidate.id


def _common_gate(every: Sequence[Candidate]) -> Gate | None:
    """That of the project that has seen most, with the replays of all that drafted the same."""
    gates = [candidate.gate for candidate in every if candidate.gate]
    same = [gate.replay for gate in gates if (gate.on, gate.unless_ran) == (gates[0].on, gates[0].unless_ran)]
    replays = [replay for replay in same if replay]
    if len(replays) < len(same) or not gates:
        return replace(gates[0], replay=None) if gates else None
    total = Replay(
        sum(replay.commands for replay in replays),
        sum(replay.stopped for replay in replays),
        sum(replay.stopped_failed for replay in replays),
        sum(replay.sessions for replay in replays),
        tuple(dict.fromkeys(other for replay in replays for other in replay.others)),
    )
    return replace(gates[0], replay=total)
