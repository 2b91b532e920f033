"""Rules and dismissals as JSON Lines, and how a line names its project to another machine."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engrain.core import identity
from engrain.core.files import real_path
from engrain.core.model import Project, Rule, Scope, State
from engrain.core.parsing import text_field
from engrain.core.repository import home_folder, repository_root
from engrain.core.text import digest
from engrain.db import candidates, imports, projects
from engrain.db.engine import Database
from engrain.worker.moves import is_replaced, out_of_the_way
from engrain.worker.projects import find_project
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


@dataclass
class Destinations:
    """Finds the project that a line names. One that is not here comes back as a project with no folder."""

    db: Database
    here: Project | None
    _found: dict[tuple[Path, str, str], Project] = field(default_factory=dict)

    def of(self, reference: object) -> Project:
        written = text_field(reference, "path") if isinstance(reference, dict) else ""
        path = os.path.expanduser(written) if written.isprintable() else ""
        if (
            not isinstance(reference, dict)
            or not os.path.isabs(path)
            or not Path(os.path.normpath(path)).name
        ):
            raise ValueError('"project" must be null, or an object with the "path" of a folder')
        remote, commit = identity.address(text_field(reference, "remote")), text_field(reference, "commit")
        key = real_path(path), remote, commit
        if key not in self._found:
            self._found[key] = self._find(*key)
        return self._found[key]

    def _find(self, path: Path, remote: str, commit: str) -> Project:
        with self.db.read() as connection:
            known = [*projects.every(connection), *self._found.values(), *filter(None, [self.here])]
        is_top = path.is_dir() and repository_root(str(path)) in (None, str(path))
        there = next(
            (project for project in known if project.path == path), Project(path) if is_top else None
        )
        if not (remote or commit):  # Only its path can tell.
            same = [there] if there and not there.first_commit else []
        else:
            around = find_project(self.db, path) if path.is_dir() else None
            same = [project for project in (*known, around) if project and _is_same(project, remote, commit)]
        if same:
            return max(same, key=lambda p: (p.path.is_dir(), p.path == path, p.name == path.name, p.enabled))
        if there or path.exists():
            path = out_of_the_way(path, digest(f"{remote} {commit}", 4))
        return next((p for p in known if p.path == path), Project(path, remote=remote, first_commit=commit))


def _is_same(project: Project, remote: str, commit: str) -> bool:
    if project.path.is_dir():
        return identity.is_repository(project.path, remote, commit)
    return project.remote == remote if remote and project.remote else project.first_commit == commit != ""
