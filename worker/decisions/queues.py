"""Decisions that write no rule, and telling each producer what became of its entries."""

from dataclasses import replace
from datetime import datetime

from engrain.core.edits import Edit
from engrain.core.files import read_inside
from engrain.core.git import is_tracked
from engrain.core.model import UNDECIDED, Candidate, Project, State
from engrain.core.source import Outcome, Reading, Source, Verdict
from engrain.db import candidates, observations
from engrain.db.engine import Database
from engrain.db.observations import PENDING, Stage
from engrain.worker.consolidate import inbox
from engrain.worker.decisions.journal import Plan, combine
from engrain.worker.registry import all_sources, sources_for

_DRAINED_AT_ONCE = 2000  # Far more than a capped queue holds.


def settle(project: Project, outcome: Outcome) -> list[Edit]:
    edits = []
    for source in all_sources().values():
        own = [observation for observation in outcome.observations if observation.source == source.name]
        if own and source.settle:
            edits += _told(project, source, replace(outcome, observations=own))
    return edits


def _told(project: Project, source: Source, outcome: Outcome) -> list[Edit]:
    """A queue that git tracks changes only on approval, and then by a diff like any other tracked file."""
    edits = source.settle(project, outcome) if source.settle else []
    tracked = {edit.path for edit in edits if not edit.shown and is_tracked(edit.path)}
    if tracked and outcome.verdict is not Verdict.APPROVED:
        return [edit for edit in edits if edit.shown]  # Entries move by several edits, so none is made.
    return [replace(edit, shown=True) if edit.path in tracked else edit for edit in edits]


def plan_dismissal(db: Database, project: Project, candidate: Candidate, now: datetime) -> Plan:
    with db.read() as connection:
        evidence = observations.evidence(connection, [candidate.id], PENDING)[candidate.id]
        twins = inbox.twins(connection, candidate)
    title = candidate.draft.title
    edits = settle(project, Outcome(Verdict.DISMISSED, evidence, now, title))
    closed = [(one, State.DISMISSED) for one in (candidate, *twins)]
    return Plan(project, "dismiss", candidate.id, f"Dismissed: {title}", edits, candidates=closed)


def plan_documented(db: Database, project: Project, now: datetime) -> Plan:
    """Clear the queues of what the rules already say. Its candidates stay listed as documented."""
    with db.read() as connection:
        documented = {c.id: c for c in candidates.in_states(connection, project.id, [State.DOCUMENTED])}
        evidence = observations.evidence(connection, documented, [Stage.PENDING])
    pending = [observation for members in evidence.values() for observation in members]
    edits = settle(project, Outcome(Verdict.DOCUMENTED, pending, now))
    closed = [(documented[candidate_id], State.DOCUMENTED) for candidate_id in evidence]
    return Plan(project, "documented", "", "Already documented", edits, candidates=closed, undoable=False)


def plan_drain(db: Database, project: Project, source: Source, now: datetime) -> Plan:
    with db.read() as connection:
        stored = observations.newest_from(connection, project.id, source.name, _DRAINED_AT_ONCE)
    outcome = Outcome(Verdict.DRAINED, stored, now, clutter=_clutter(project, source))
    return Plan(
        project, "drain", "", "Drained a queue", combine(_told(project, source, outcome)), undoable=False
    )


def _clutter(project: Project, source: Source) -> set[str]:
    """The lines that are never stored, once they take up half of the producer's cap."""
    assert source.read_lines
    assert source.cap
    found = []
    for path in source.find(project):
        for line in filter(str.strip, read_inside(project.path, path).split("\n")[:-1]):
            source.read_lines([(0, line.encode())], reading := Reading(project, path))
            found += [] if reading.observations else [line.strip()]
    return set(found) if len(found) * 2 >= source.cap else set()


def plan_reset(db: Database, project: Project, now: datetime) -> Plan:
    with db.read() as connection:
        pending = observations.in_stages(connection, project.id, PENDING)
        undecided = candidates.in_states(connection, project.id, UNDECIDED)
        evidence = observations.evidence(connection, (candidate.id for candidate in undecided))
    edits = []
    for source in sources_for(project):
        if source.settle:
            own = [observation for observation in pending if observation.source == source.name]
            edits += _told(project, source, Outcome(Verdict.RESET, own, now))
    # A rule that came back for rewording is still an approved one.
    back = [c for c in undecided if c.rule_id and c.state is State.READY]
    closed = [(c, State.APPROVED if c in back else State.ARCHIVED) for c in undecided]
    spared = {observation.id for candidate in back for observation in evidence[candidate.id]}
    archived = sorted({o.id for members in (pending, *evidence.values()) for o in members} - spared)
    return Plan(project, "reset", "", "Cleared what was pending", combine(edits), (), closed, archived)
