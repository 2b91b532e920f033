"""What nearly every command starts with: the settings, the database and the project."""

import os
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from engrain.cli.output import note, progress_bar, wrapped
from engrain.cli.resources import OPENED
from engrain.core import clock
from engrain.core.errors import EngrainError
from engrain.core.files import real_path
from engrain.core.model import Project
from engrain.core.repository import checkout_root, worktrees
from engrain.core.settings import Settings, load_settings
from engrain.db import projects
from engrain.db.engine import Database, open_database, open_for_reading
from engrain.worker import moves
from engrain.worker.projects import find_project, identify, no_project, require_enabled

if TYPE_CHECKING:
    from engrain.worker.ingest.run import Ingested


@dataclass(frozen=True)
class Context:
    db: Database
    settings: Settings
    folder: Path
    named: bool  # The folder was given with --project.
    _found: Project | None = field(repr=False)

    @property
    def now(self) -> datetime:
        return clock.now()

    @property
    def in_project(self) -> bool:
        return self._found is not None or self.named

    @property
    def project(self) -> Project:
        if not self.in_project:
            raise EngrainError(
                f"{self.folder} is not in a project.",
                "Run this in one, pass --project PATH, or make this folder one with `engrain enable`.",
            )
        return self.project_or_folder

    @property
    def project_or_folder(self) -> Project:
        return self._found or Project(self.folder)

    @property
    def projects(self) -> list[Project]:
        """The current project or, outside one, all."""
        if self.in_project:
            return [self.project]
        stand_in = no_project(self.db)
        with self.db.read() as connection:
            return [project for project in projects.every(connection) if project != stand_in]

    @property
    def watched(self) -> list[Project]:
        """As `projects`, but outside one only those that are enabled."""
        return [project for project in self.projects if project.enabled or self.in_project]

    @property
    def project_or_none(self) -> Project:
        """For commands about rules, since global ones can be managed from anywhere."""
        return self.project if self.in_project else no_project(self.db)

    @property
    def rule_holders(self) -> list[Project]:
        return self.projects or [self.project_or_none]

    @property
    def root(self) -> Path:
        """What paths are shown relative to. From a worktree, the main checkout's files show in full."""
        here = checkout_root(str(self.folder))
        path = self.project_or_folder.path
        return Path(here) if here and here in worktrees(str(path)) else path

    def project_in_hand(self) -> Project | None:
        """For a first look, when a plain folder need not be enabled to be a project."""
        from engrain.worker.discovery import plain_project

        return self.project if self.in_project else plain_project(self.db, self.folder)

    def enabled_projects(self) -> list[Project]:
        """As `projects`, for commands that read sources."""
        if self.in_project:
            require_enabled(self.project)
        else:
            from engrain.worker.discovery import follow_moves

            follow_moves(self.db)
        if enabled := [project for project in self.projects if project.enabled]:
            return enabled
        raise EngrainError("No project is enabled yet.", "`engrain setup` finds your projects.")

    def at(self, project: Project) -> "Context":
        same = project.path == self.project_or_folder.path
        return replace(self, folder=self.folder if same else project.path, _found=project)

    def outside(self) -> "Context":
        """As if the command were run in no project, so that it covers all."""
        return replace(self, named=False, _found=None)

    def for_dry_run(self) -> "Context":
        """The same, on a copy of the database that is thrown away."""
        return replace(self, db=self.db.for_dry_run())

    def collect(self, project: Project) -> "Ingested":
        from engrain.worker.jobs import collect

        require_enabled(project)
        with progress_bar(f"Reading {project.name}") as on_progress:
            result = collect(self.db, project, self.settings, on_progress=on_progress)
        for problem in result.problems:
            note(f"warning: {problem}")
        return result


def open_context(project: Path | None, *, read_only: bool = False, gone_is_fine: bool = False) -> Context:
    """A context that lasts until the command ends."""
    context = load_context(project, read_only=read_only, gone_is_fine=gone_is_fine)
    OPENED.callback(context.db.close)
    return context


def load_context(project: Path | None, *, read_only: bool = False, gone_is_fine: bool = False) -> Context:
    """With `read_only`, nothing on disk is created, migrated or repaired."""
    settings = load_settings()
    clock.now()  # A bad ENGRAIN_NOW is reported before any work starts.
    folder = real_path(os.path.expanduser(project) if project else _working_folder())
    if str(folder).encode(errors="ignore").decode() != str(folder):
        raise EngrainError(f"The name of {folder} is not valid UTF-8.", "Rename the folder.")
    db = open_for_reading() if read_only else open_database()
    if not read_only:
        from engrain.worker.jobs import finish_interrupted

        if folder.is_dir() and (was := moves.catch_up(db, folder)):
            tell_of_move(was)
        finish_interrupted(db)
        if whole := moves.reunite(db, folder):
            from engrain.worker.decisions.follow_up import refresh_recall

            refresh_recall(db, whole)
            note(wrapped(f"Its worktrees are one project again, with the consents of {whole.path}."))
    elif moved := moves.moved_here(db, folder):
        note(wrapped(f"This project was at {moved[0].path}. `engrain enable` here brings its rules along."))
    found = find_project(db, folder)
    if project and not found:  # By name, a disabled folder of projects still has its rules.
        with db.read() as connection:
            found = projects.at(connection, folder)
    if found and found.enabled and not (found.mark or found.git_folder or read_only) and found.path.is_dir():
        found = identify(db, found)  # An earlier version enabled it.
    if not folder.is_dir() and not (gone_is_fine and found and found.path == folder):
        db.close()
        raise EngrainError(f"{folder} is not a folder.", "Give --project the path of a project.")
    return Context(db, settings, folder, project is not None, found)


def tell_of_move(was: Project) -> None:
    if was.enabled_at:
        note(wrapped(f"This project was at {was.path}. Its rules, dismissals and undo have followed."))
    else:
        note(wrapped(f"The rules that were waiting for {was.name} now hold here."))


def _working_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        raise EngrainError("The current folder was deleted.", "Change to another one.") from None
