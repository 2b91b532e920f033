"""Finding the current project, and starting and stopping collection in it."""

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from engrain.core import paths
from engrain.core.edits import unlinked
from engrain.core.errors import EngrainError
from engrain.core.files import inside, private_dir, write_atomically
from engrain.core.model import Project
from engrain.core.repository import repository_root, worktrees
from engrain.core.source import Source
from engrain.db import projects
from engrain.db.engine import Database


def find_project(db: Database, folder: Path) -> Project | None:
    """The project that `folder` is in. A repository that we do not know yet comes back with id 0."""
    root = repository_root(str(folder))
    with db.read() as connection:
        if root and (known := projects.at(connection, Path(root))):
            return known
        # A plain folder takes in its subfolders only once it has been enabled.
        known_here = (p for p in projects.every(connection) if p.enabled_at or p.path == folder)
        owners = [project for project in known_here if project.owns(str(folder))]
    if owners:
        return max(owners, key=lambda project: len(project.path.parts))
    return Project(Path(root)) if root else None


def no_project(db: Database) -> Project:
    """Where decisions about global rules are filed when they are made outside any project."""
    path = Path(os.path.realpath(paths.data_dir()))
    with db.read() as connection:
        return projects.at(connection, path) or Project(path)


def registered(db: Database, project: Project) -> Project:
    if project.id:
        return project
    with db.write() as connection:
        return projects.register(connection, project.path)


def as_stored(db: Database, project_id: int) -> Project:
    """Another process may have disabled it, or withdrawn a consent."""
    with db.read() as connection:
        return projects.get(connection, project_id)


def require_folder(project: Project) -> None:
    if not project.path.is_dir():
        raise EngrainError(
            f"The project folder {project.path} is gone.",
            f"Bring it back, or run `engrain disable --project {shlex.quote(str(project.path))}`.",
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
    present = set(map(Path, worktrees(str(project.path))))
    if present <= set(project.worktrees):
        return project
    with db.write() as connection:
        known = projects.get(connection, project.id).worktrees
        return projects.change(connection, project, worktrees=tuple(sorted({*known, *present})))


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
    project = registered(db, project)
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
    return remember_worktrees(db, project)


def disable(db: Database, project: Project) -> Project:
    """Stop collecting and withdraw consent. What was learned stays."""
    for path in project.created_files:
        inside(project.path, path.parent).joinpath(path.name).unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()
    with db.write() as connection:
        off = {"enabled": False, "transcripts": False, "deep_reader": "", "drain": False}
        return projects.change(connection, project, created_files=(), **off)
