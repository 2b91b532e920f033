"""Rules and dismissals as JSON Lines, and how a line names its project to another machine."""

from collections.abc import Iterator, Sequence
from typing import Any

from engrain.core import identity
from engrain.core.model import Project, Rule, Scope, State
from engrain.core.repository import home_folder
from engrain.db import candidates, imports, projects
from engrain.db.engine import Database
from engrain.worker.moves import is_replaced
from engrain.worker.rulebook import current_rules

Line = dict[str, Any]


def rule_line(rule: Rule) -> Line:
    names = ("text", "title", "scope", "type", "category", "domain", "globs", "confidence", "id", "always")
    gate = rule.gate and {"on": rule.gate.on, "unless_ran": rule.gate.unless_ran}
    more = {"gate": gate, "targets": list(rule.places), "approved_at": rule.approved_at.isoformat()}
    return {name: getattr(rule, name) for name in names} | more


def rule_lines(db: Database, holders: Sequence[Project]) -> Iterator[Line]:
    """Each names its project, or none if it is for all."""
    for number, project in enumerate(holders):
        rules = [rule for rule in current_rules(db, project) if not number or rule.scope is not Scope.GLOBAL]
        named = _reference(project) if rules else None
        with db.read() as connection:
            awaited = imports.awaited(connection, project.id)
        for rule in rules:
            line = rule_line(rule) | {"project": None if rule.scope is Scope.GLOBAL else named}
            yield line | {"targets": awaited.get(rule.id, [])} if rule.waits else line


def dismissal_lines(db: Database) -> Iterator[Line]:
    """They have no "text", so that no version takes one for a rule."""
    with db.read() as connection:
        dismissed = [
            (project, candidate)
            for project in projects.every(connection)
            for candidate in candidates.in_states(connection, project.id, [State.DISMISSED])
        ]
    lines = {}
    for project, one in dismissed:
        where = None if one.shared else _reference(project)
        line = {"dismissed": one.draft.lesson, "title": one.draft.title, "type": one.type, "project": where}
        lines[one.draft.lesson, None if one.shared else project.id] = line
    yield from lines.values()


def _reference(project: Project) -> Line:
    path, home = project.path, home_folder()
    here = path.is_dir() and not is_replaced(project)
    return {
        "path": f"~/{path.relative_to(home)}" if path.is_relative_to(home) else str(path),
        "remote": (identity.origin(path) if here else "") or project.remote or None,
        "commit": project.first_commit or (identity.first_commit(path) if here else "") or None,
    }
