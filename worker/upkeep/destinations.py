"""Which project here is the one that a line of an export names."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from engrain.core import identity
from engrain.core.files import real_path
from engrain.core.model import Project
from engrain.core.parsing import text_field
from engrain.core.repository import repository_root
from engrain.core.text import digest
from engrain.db import imports, projects
from engrain.db.engine import Database
from engrain.worker.moves import out_of_the_way
from engrain.worker.projects import find_project, registered


class Reference(NamedTuple):
    path: Path
    remote: str
    commit: str


def read_reference(named: object) -> Reference:
    written = text_field(named, "path") if isinstance(named, dict) else ""
    path = os.path.expanduser(written) if written.isprintable() else ""
    if not isinstance(named, dict) or not os.path.isabs(path) or not Path(os.path.normpath(path)).name:
        raise ValueError('"project" must be null, or an object with the "path" of a folder')
    remote = identity.address(text_field(named, "remote"))
    return Reference(real_path(path), remote, text_field(named, "commit"))


def destinations(
    db: Database, here: Project | None, references: Iterable[Reference]
) -> dict[Reference, Project]:
    """Two paths in one file are two projects, even clones. One that is not here comes back with no folder."""
    with db.read() as connection:
        known, named_as = projects.every(connection), imports.named_as(connection)
    known += filter(None, [here])
    possible = {reference: _possible(db, known, reference) for reference in dict.fromkeys(references)}
    found = _paired(possible, named_as)
    for reference in (reference for reference in possible if reference not in found):
        earlier = (p for r, p in found.items() if r.path == reference.path and _is_same(p, reference))
        found[reference] = next(earlier, None) or _to_wait_for([*known, *found.values()], reference)
    return found


def note_destinations(db: Database, found: Mapping[Reference, Project]) -> None:
    """So that `enable` does not merge clones, and the next import finds each where this one did."""
    for reference, project in found.items():
        stored = registered(db, project) if project.path.is_dir() else None
        with db.write() as connection:
            if stored := stored or projects.at(connection, project.path):
                imports.note_named_as(connection, stored.id, reference.path)


def _possible(db: Database, known: Sequence[Project], reference: Reference) -> list[Project]:
    path = reference.path
    if not (reference.remote or reference.commit):  # Only its path can tell.
        is_top = path.is_dir() and repository_root(str(path)) in (None, str(path))
        there = next((p for p in known if p.path == path), Project(path) if is_top else None)
        return [there] if there and not there.first_commit else []
    around = find_project(db, path) if path.is_dir() else None
    return [project for project in (*known, around) if project and _is_same(project, reference)]


def _paired(
    possible: Mapping[Reference, Sequence[Project]], named_as: Mapping[int, Path]
) -> dict[Reference, Project]:
    """The best fits first. A project that fits two paths equally well goes to neither."""

    def fit(pair: tuple[Reference, Project]) -> tuple[bool, ...]:
        (path, _, _), p = pair
        return p.path.is_dir(), p.path == path, named_as.get(p.id) == path, p.name == path.name, p.enabled

    pairs = [(reference, project) for reference in possible for project in possible[reference]]
    found, claims = dict[Reference, Project](), defaultdict[Path, set[Path]](set)
    for _, equals in groupby(sorted(pairs, key=fit, reverse=True), fit):
        unsettled = [(reference, project) for reference, project in equals if reference not in found]
        for reference, project in unsettled:
            claims[project.path].add(reference.path)
        for reference, project in unsettled:
            if claims[project.path] == {reference.path}:
                found.setdefault(reference, project)
    return found


def _to_wait_for(known: Sequence[Project], reference: Reference) -> Project:
    path, remote, commit = reference
    if path.exists() or any(project.path == path for project in known):
        path = out_of_the_way(path, digest(f"{remote} {commit}", 4))
    return next((p for p in known if p.path == path), Project(path, remote=remote, first_commit=commit))


def _is_same(project: Project, reference: Reference) -> bool:
    _, remote, commit = reference
    if project.path.is_dir():
        return identity.is_repository(project.path, remote, commit)
    return project.remote == remote if remote and project.remote else project.first_commit == commit != ""
