"""Proving the drafted gates on the project's history, and bringing back those that agents keep overriding."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from engrain.core.faults import missing_program, names_a_fault
from engrain.core.model import UNDECIDED, Candidate, Draft, Gate, Observation, Project, Rule, State
from engrain.core.settings import Settings
from engrain.core.text import digest
from engrain.db import candidates, observations, stops
from engrain.db.engine import Database
from engrain.db.recall_index import driver_of
from engrain.worker.consolidate.drafting.gates import narrowings
from engrain.worker.consolidate.drafting.symptoms import shows, symptom
from engrain.worker.registry import sources_for
from engrain.worker.rulebook import current_rules
from engrain.worker.sessions.events import Command
from engrain.worker.sessions.replay import FailedSo, has_failed, replay

OVERRIDES_RUNNING = 3
_ERRORS_COMPARED = 50
_LAST_LINES = 5


class Stop(NamedTuple):
    id: int
    overridden: bool
    time: datetime


def replay_drafts(db: Database, project: Project, settings: Settings, *, afresh: bool = False) -> bool:
    """Replay the drafts that are new or, `afresh`, all. Returns whether there were any. It holds no lock."""
    with db.read() as connection:
        undecided = candidates.in_states(connection, project.id, UNDECIDED)
        due = [(c, c.gate) for c in undecided if c.gate and (afresh or not c.gate.replay)]
        evidence = observations.evidence(connection, (candidate.id for candidate, _ in due))
    tried = {c.id: [gate, *narrowings(gate, evidence[c.id])] for c, gate in due}
    asked = [(gate, failed_as(evidence[id_])) for id_, gates in tried.items() for gate in gates]
    results = iter(replay(project, sources_for(project), asked, settings.capture.excerpt_chars))
    with db.write() as connection:
        present = candidates.by_id(connection, tried)
        for candidate, gate in due:
            versions = [replace(candidate, gate=next(results)) for _ in tried[candidate.id]]
            broadest = next((version for version in versions if version.offered_gate), versions[0])
            if candidate.id in present and present[candidate.id].gate == gate:
                candidates.set_gate(connection, candidate.id, broadest.gate)
    return bool(due)


def replayed(project: Project, gate: Gate, settings: Settings) -> Gate:
    """For a gate that a person wrote, where any failure counts."""
    return replay(project, sources_for(project), [(gate, has_failed)], settings.capture.excerpt_chars)[0]


def failed_as(evidence: Sequence[Observation]) -> FailedSo:
    """Whether a command failed as the evidence did. A red test is no proof against the way it was run."""
    errors = [observation.error for observation in evidence if observation.error][-_ERRORS_COMPARED:]
    missing, sign = set(map(missing_program, errors)) - {""}, symptom(errors, errors)

    def failed_so(command: Command) -> bool:
        lines = command.output.strip().split("\n")
        if command.failed and not any(map(names_a_fault, lines[-_LAST_LINES:])):
            return True  # Its error was sent elsewhere, and nothing speaks of another cause.
        if sign == "command not found":
            return not missing.isdisjoint(map(missing_program, lines))
        return shows(command.output.replace("`", "'"), sign) if sign else has_failed(command)

    return failed_so


def stops_by_rule(db: Database, project: Project) -> dict[str, list[Stop]]:
    """Oldest first."""
    found = defaultdict(list)
    with db.read() as connection:
        for id_, rule_id, overridden, time in stops.of_project(driver_of(connection), project.id):
            found[rule_id].append(Stop(id_, bool(overridden), datetime.fromtimestamp(time, UTC)))
    return found


def overridden_rules(db: Database, project: Project) -> list[Rule]:
    """Those whose gate the agent overrode each of the last three times, since a person last decided on it."""
    made = stops_by_rule(db, project)

    def is_overridden(rule: Rule) -> bool:
        since = [stop.overridden for stop in made[rule.id] if rule.gate and stop.id > rule.gate.last_stop]
        return since[-OVERRIDES_RUNNING:] == [True] * OVERRIDES_RUNNING

    return list(filter(is_overridden, current_rules(db, project))) if made else []


def return_overridden(db: Database, project: Project, now: datetime) -> None:
    """The caller holds the project's lock."""
    for rule in overridden_rules(db, project):
        with db.write() as connection:
            every = candidates.in_states(connection, project.id, list(State))
            own = next((c for c in every if c.rule_id == rule.id), None) or _stand_in(project, rule, now)
            if own.state in (State.APPROVED, State.DOCUMENTED):
                draft = replace(own.draft, rule=rule.text, title=rule.title)
                candidates.save(
                    connection, [replace(own, state=State.READY, draft=draft, gate=rule.gate)], now
                )
                candidates.announce_again(connection, own.id)


def _stand_in(project: Project, rule: Rule, now: datetime) -> Candidate:
    """For a rule that was typed or imported. It has no evidence, since our own stops are none."""
    draft = Draft(rule.title, rule.text, rule.confidence, rule.rule_type, rule.globs)
    id_ = digest(f"{project.path}\0gate {rule.id}", 8)
    return Candidate(id_, project.id, State.APPROVED, rule.type, draft, 0, 0, now, now, rule_id=rule.id)
