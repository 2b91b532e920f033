"""A project is its repository, wherever it lies: recognising one in a new folder, and following it there."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from engrain.core import identity
from engrain.core.errors import EngrainError
from engrain.core.model import Project
from engrain.core.repository import git_folder, mark_in, repository_root
from engrain.db import moves, projects
from engrain.db.engine import Database


def moved_here(db: Database, folder: Path) -> tuple[Project, Path] | None:
    """The project that surely holds `folder`, though it is known by another path, and its top now."""
    with db.read() as connection:
        known = projects.every(connection)
    root = repository_root(str(folder))
    for top in [Path(root)] if root else [folder, *folder.parents]:
        mark, shared = mark_in(str(top)), git_folder(str(top))
        for project in (project for project in known if project.path != top):
            if mark and mark == project.mark != mark_in(str(project.path)):  # A copy is no move.
                return project, top
            # The worktree that stood for a bare repository was removed.
            if shared and shared == project.git_folder != git_folder(str(project.path)):
                return project, top
    return None


def catch_up(db: Database, folder: Path) -> Project | None:
    """Bring the projects in line with what now lies at `folder`. Returns one that moved here, as it was."""
    if moved := moved_here(db, folder):
        follow(db, *moved)
        return moved[0]
    with db.read() as connection:
        known = projects.at(connection, Path(repository_root(str(folder)) or folder))
    if known and is_replaced(known):
        with db.write() as connection:
            _set_aside(connection, known)
    return None


def adopt(db: Database, here: Project, former: Path | None = None) -> Project | None:
    """Give a new project the past of one whose folder is gone. Returns that one, as it was.

    It is the one that had this repository, or that was at `former`.
    """
    with db.read() as connection:
        lost = [project for project in projects.every(connection) if not project.path.exists()]
    if former:
        twin = next((project for project in lost if project.path == former), None)
        if not twin:
            why = f"{former} still exists." if former.exists() else f"No project was at {former}."
            raise EngrainError(why, "Name a project's former folder, as `engrain status` shows it.")
    else:
        twin = None if here.enabled_at else _twin(here, lost)
    if twin:
        follow(db, twin, here.path)
    return twin


def follow(db: Database, project: Project, path: Path) -> None:
    """Its rules, dismissals and decisions go along, and sessions in the old folder still count."""
    name = project.id
    with db.lock(f"project-{name}", 600), db.lock(f"ingest-{name}", 600), db.write() as connection:
        project, there = projects.get(connection, project.id), projects.at(connection, path)
        if project == there:  # Another process was first.
            return
        if there and there.mark and there.mark != mark_in(str(path)):
            _set_aside(connection, there)
        elif there:
            moves.absorb(connection, project.id, there.id)
        # A path that it only waited under, or that another has taken, holds none of its sessions.
        former = [project.path] if project.enabled_at else []
        others = {*former, *project.worktrees, *_moved(project.worktrees, project.path, path)} - {path}
        moved = _move(connection, project, path)
        projects.change(connection, moved, worktrees=tuple(sorted(others)), git_folder=git_folder(str(path)))


def out_of_the_way(path: Path, number: object) -> Path:
    """A path for a project whose own holds something else. No folder is made there."""
    return path.with_name(f"{path.name} (elsewhere {number})")


def _twin(here: Project, lost: Sequence[Project]) -> Project | None:
    """None if in doubt."""
    same = (p for p in lost if identity.is_repository(here.path, p.remote, p.first_commit))
    twins = [project for project in same if not _lies_near(project, here.path)]
    if len(twins) > 1:
        twins = [project for project in twins if project.name == here.name]
    return twins[0] if len(twins) == 1 else None


def _lies_near(project: Project, clone: Path) -> bool:
    """Whether its folder was only renamed, or moved beside `clone`, which must not take its place."""
    for parent in {project.path.parent, clone.parent} if project.mark else ():
        with suppress(OSError):
            if any(mark_in(str(other)) == project.mark for other in parent.iterdir() if other != clone):
                return True
    return False


def is_replaced(project: Project) -> bool:
    """Whether something unrelated has taken the project's place."""
    path = project.path
    if not (project.first_commit or project.remote) or project.mark == mark_in(str(path)) != "":
        return False
    if not git_folder(str(path)):
        return not is_vacant(path)  # An empty one may be a disk that is not mounted.
    return not identity.is_repository(path, project.remote, "") and not (
        identity.has_commit(path, project.first_commit) or identity.is_in_doubt(path)
    )


def is_vacant(folder: Path) -> bool:
    """Tools leave their hidden folders behind, or make them again."""
    try:
        return all(name.startswith(".") and name != ".git" for name in os.listdir(folder))
    except OSError:
        return True


def _set_aside(connection: Connection, project: Project) -> None:
    """Free its path for another. It waits, as one whose folder is gone, until it is found again."""
    moved = _move(connection, project, out_of_the_way(project.path, project.id))
    projects.change(connection, moved, enabled=False, transcripts=False, deep_reader="", git_folder="")


def _move(connection: Connection, project: Project, path: Path) -> Project:
    moves.rewrite_paths(connection, project.id, project.path, path)
    created = _moved(project.created_files, project.path, path)
    return projects.change(connection, project, path=path, created_files=created)


def _moved(paths: tuple[Path, ...], old: Path, new: Path) -> tuple[Path, ...]:
    return tuple(new / path.relative_to(old) if path.is_relative_to(old) else path for path in paths)
