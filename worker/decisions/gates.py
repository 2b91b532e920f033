"""Deciding on a rule's gate. It is part of the rule's row, so it is undone and retired with the rule."""

from dataclasses import replace

from engrain.core.errors import EngrainError
from engrain.core.gates import pattern_fault
from engrain.core.model import Candidate, Gate, Project, Rule, State
from engrain.core.scrub import safe
from engrain.db import candidates, stops
from engrain.db.engine import Database
from engrain.db.recall_index import driver_of
from engrain.worker.decisions.journal import Plan


def written_gate(on: str, unless_ran: str | None) -> Gate:
    """A gate from a person's own patterns."""
    gate = Gate(" ".join(on.split()), " ".join(unless_ran.split()) if unless_ran else None)
    for pattern in (gate.on, *filter(None, [gate.unless_ran])):
        if fault := pattern_fault(pattern) or (
            "it seems to hold a secret" if safe(pattern) != pattern else ""
        ):
            raise EngrainError(
                f"{safe(pattern)!r} is not a command pattern: {fault}.",
                'Give a program and words of its arguments, such as "git push --force". '
                "Only * is special: it is not a regular expression.",
            )
    if gate.on == gate.unless_ran:
        raise EngrainError(
            "That gate would never stop anything.", "Name another command that must run first."
        )
    return gate


def with_gate(db: Database, rule: Rule, gate: Gate | None) -> Rule:
    """Earlier overrides no longer count against the gate, since a person has now decided on it."""
    with db.read() as connection:
        return replace(rule, gate=gate and replace(gate, last_stop=stops.latest_id(driver_of(connection))))


def plan_gate(db: Database, project: Project, rule: Rule, gate: Gate | None) -> Plan:
    if gate is None and rule.gate is None:
        raise EngrainError(f"Rule {rule.id} has no gate.", "`engrain rules` shows which rules have one.")
    summary = f"{'Gated' if gate else 'Removed the gate of'}: {rule.title}"
    return Plan(
        project, "gate", rule.id, summary, (), [with_gate(db, rule, gate)], answered(db, project, rule)
    )


def answered(db: Database, project: Project, rule: Rule) -> list[tuple[Candidate, State]]:
    """If the rule had come back to review, a decision on it is the answer."""
    with db.read() as connection:
        ready = candidates.in_states(connection, project.id, [State.READY])
    return [(candidate, State.APPROVED) for candidate in ready if candidate.rule_id == rule.id]
