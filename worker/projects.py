"""Finding the current project, and starting and stopping collection in it."""

import os
import secrets
import shlex
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from glob import iglob
from pathlib import Path

from sqlalchemy import Connection

from engrain.core import identity, paths
from engrain.core.edits import unlinked
from engrain.core.errors import EngrainError
from engrain.core.files import inside, private_dir, real_path, write_atomically
from engrain.core.git import is_tracked
from engrain.core.model import Project
from engrain.core.repository import (
    MARK_FILE,
    MARK_LENGTH,
    checkout_root,
    git_folder,
    home_folder,
    is_checkout_of,
    mark_in,
    repository_root,
    worktrees,
)
from engrain.core.source import Source
from engrain.db import projects
from engrain.db.engine import Database
from engrain.worker.moves import is_replaced, is_vacant, split_parts

_REPOSITORY_DEPTHS = (1, 2, 3)  # As deep as ~/src/host/owner/name.


def find_project(db: Database, folder: Path) -> Project | None:
    """The project that `folder` is in. A repository that we do not know yet comes back with id 0."""
    root = repository_root(str(folder))
    with db.read() as connection:
        known = _of_repository(connection, checkout_root(str(folder)) or root, root) if root else None
        if root == home_folder() and not (known and known.enabled):
            return None  # A repository of settings is a project only for someone who makes it one.
        if known:
            return known
        every = projects.every(connection)
    # A plain folder takes in its subfolders only once it has been enabled.
    known_here = (p for p in every if (p.enabled_at or p.path == folder) and _may_hold(p, root))
    owners = [p for p in known_here if p.owns(str(folder)) and not only_holds_projects(p, every)]
    if owners:
        return max(owners, key=lambda project: len(project.path.parts))
    return Project(Path(root)) if root else None


def only_holds_projects(project: Project, known: Iterable[Project]) -> bool:
    """A plain folder such as the home or ~/code is a project only while it is enabled."""
    path = project.path
    if project.enabled or git_folder(str(path)):
        return False
    return (
        Path(home_folder()).is_relative_to(path)
        or any(path in other.path.parents for other in known)
        or any(any(iglob(f"{'*/' * depth}.git", root_dir=path)) for depth in _REPOSITORY_DEPTHS)
    )


def _may_hold(project: Project, root: str | None) -> bool:
    """A repository in a project's former place is another project."""
    return root is None or project.path.is_relative_to(root)


def _of_repository(connection: Connection, checkout: str, root: str) -> Project | None:
    """Whichever worktree first stood for a bare repository goes on doing so."""
    known = projects.at(connection, Path(checkout)) or projects.at(connection, Path(root))
    siblings = () if known else projects.sharing(connection, git_folder(root))
    return known or next((other for other in siblings if is_checkout_of(str(other.path), root)), None)


def no_project(db: Database) -> Project:
    """Where decisions about global rules are filed when they are made outside any project."""
    path = real_path(paths.data_dir())
    with db.read() as connection:
        return projects.at(connection, path) or Project(path)


def registered(db: Database, project: Project) -> Project:
    if project.id:
        return project
    with db.write() as connection:
        known_by = {"remote": project.remote, "first_commit": project.first_commit}  # If it is not here yet.
        stored = projects.register(connection, project.path)
        project = projects.change(connection, stored, **known_by) if any(known_by.values()) else stored
    return identify(db, project)


def identify(db: Database, project: Project) -> Project:
    """Note what the project will be known by if its folder moves."""
    path = project.path
    if not path.is_dir() or is_replaced(project):
        return project
    if not db.dry_run and project.enabled and not (project.mark and mark_in(str(path)) == project.mark):
        with suppress(OSError, EngrainError):  # A read-only project is known by its commits alone.
            own_folder(path)
            write_atomically(
                unlinked(path, path / MARK_FILE), f"{secrets.token_hex(MARK_LENGTH // 2)}\n".encode()
            )
    with db.read() as connection:
        taken = {other.mark for other in projects.every(connection) if other.id != project.id}
        if split_parts(connection, path):  # What is stored is how `reunite` knows to join them.
            return project
    mark = mark_in(str(path))
    found = {
        "mark": "" if mark in taken else mark,  # A copy of a folder is not that folder.
        "git_folder": git_folder(str(path)),
        "remote": identity.origin(path),
        "first_commit": project.first_commit or identity.first_commit(path),
    }
    if found.items() <= vars(project).items():
        return project
    with db.write() as connection:
        return projects.change(connection, project, **found)


def as_stored(db: Database, project_id: int) -> Project:
    """Another process may have disabled it, or withdrawn a consent."""
    with db.read() as connection:
        return projects.get(connection, project_id)


def require_folder(project: Project) -> None:
    if not project.path.is_dir():
        raise EngrainError(
            f"The project folder {project.path} is gone.",
            "If it has moved, run `engrain enable` in its new place. Otherwise bring it back, or run "
            f"`engrain disable --project {shlex.quote(str(project.path))}`.",
        )


def require_enabled(project: Project) -> None:
    if not project.enabled:
        raise EngrainError(
            f"{project.path} is not enabled.", "Run `engrain enable` there to start collecting."
        )


def own_folder(root: Path) -> Path:
    """The project's `.engrain`, created if need be. It ignores itself, so no tracked file changes."""
    if not root.is_dir():
        raise EngrainError(f"The project folder {root} is gone.")
    folder = private_dir(unlinked(root, root / paths.PROJECT_FOLDER))
    if not os.path.lexists(folder / ".gitignore"):
        write_atomically(folder / ".gitignore", b"*\n")
    return folder


def keep_out_of_git(project: Project) -> None:
    """A producer may have made `.engrain` without its .gitignore, as in a new worktree."""
    for root in project.roots:
        if (root / paths.PROJECT_FOLDER).is_dir():
            with suppress(OSError, EngrainError):
                own_folder(root)


def remember_worktrees(db: Database, project: Project) -> Project:
    """Note each worktree while it exists, so that its transcripts still count after it is deleted."""
    return add_worktrees(db, project, ())


def add_worktrees(db: Database, project: Project, folders: Collection[Path]) -> Project:
    if with_worktrees(project, folders) == project:
        return project
    with db.write() as connection:
        current = with_worktrees(projects.get(connection, project.id), folders)
        return projects.change(connection, project, worktrees=current.worktrees)


def with_worktrees(project: Project, more: Collection[Path] = ()) -> Project:
    """With those that it has now, and without the former ones whose place something else has taken."""
    present = map(Path, worktrees(str(project.path)))
    every = {*project.worktrees, *present, *more}
    kept = (root for root in every if is_vacant(root) or is_checkout_of(str(root), str(project.path)))
    return replace(project, worktrees=tuple(sorted(kept)))


def enable(
    db: Database,
    project: Project,
    now: datetime,
    *,
    transcripts: bool | None = None,
    deep_reader: str | None = None,
    drain: bool | None = None,
    producers: Iterable[Source] = (),
) -> Project:
    """Start collecting. An option left at None stays as it was. `producers` are switched on too."""
    require_folder(project)
    with suppress(PermissionError):  # A read-only project can still be read.
        own_folder(project.path)
    found_in, project = project.worktrees, registered(db, project)
    created = list(project.created_files)
    for switch in filter(None, (source.switch for source in producers)):
        path, content = switch(project, now)
        if not os.path.lexists(path):
            write_atomically(unlinked(project.path, path), content.encode())
            created.append(path)
    with db.write() as connection:
        project = projects.change(
            connection,
            project,
            enabled=True,
            enabled_at=project.enabled_at if project.enabled else now,
            transcripts=project.transcripts if transcripts is None else transcripts,
            deep_reader=""
            if transcripts is False
            else project.deep_reader
            if deep_reader is None
            else deep_reader,
            drain=project.drain if drain is None else drain,
            created_files=tuple(dict.fromkeys(created)),
        )
    return add_worktrees(db, identify(db, project), found_in)


def disable(db: Database, project: Project) -> Project:
    """Stop collecting and withdraw consent. What was learned stays."""
    remove_created_files(project)
    with db.write() as connection:
        off = {"enabled": False, "transcripts": False, "deep_reader": "", "drain": False}
        return projects.change(connection, project, created_files=(), **off)


def remove_created_files(project: Project) -> None:
    """One that has been committed since is the team's."""
    for path in (path for path in project.created_files if not is_tracked(path)):
        inside(project.path, path.parent).joinpath(path.name).unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()
