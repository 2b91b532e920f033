"""The person's projects at the terminal: which one is meant, choosing among them, and enabling one."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rich.columns import Columns
from rich.text import Text

from engrain.cli import render
from engrain.cli.context import Context, tell_of_move
from engrain.cli.keyboard import ask_which
from engrain.cli.output import console, note, short_path, wrapped
from engrain.core.errors import DeclinedError, EngrainError
from engrain.core.model import Project
from engrain.core.text import plural
from engrain.worker import discovery, moves
from engrain.worker.discovery import Found
from engrain.worker.projects import find_project, with_worktrees
from engrain.worker.registry import queue_sources

_ONE_COLUMN = 16


def project_in_hand(context: Context) -> Project | None:
    """The current project. A plain folder is one if sessions were held in it, or if it has a queue."""
    if context.in_project:
        return context.project
    if not discovery.may_be_project(context.folder):
        return None
    here = context.project_or_folder
    for source in queue_sources():
        with suppress(OSError, EngrainError):
            if any(path.is_relative_to(here.path) and path.is_file() for path in source.find(here)):
                return here
    found = (one.project for one in discovery.survey(context.db).found)
    return next((project for project in found if project.owns(str(context.folder))), None)


def list_projects(found: Sequence[Found]) -> None:
    figures = len(f"{max(one.sessions for one in found):,}")
    lines = [
        Text.assemble(
            (f"{number:>3}  ", "bold cyan"),
            (f"{one.sessions:>{figures},} session{'s' if one.sessions > 1 else ' '}  ", "dim"),
            render.text(short_path(one.project.path)),
            (" (enabled)" * one.project.transcripts, "dim"),
        )
        for number, one in enumerate(found, 1)
    ]
    note(f"Your agents have worked in {plural(len(found), 'project')}:")
    listed = [Columns(lines, column_first=True)] if len(lines) > _ONE_COLUMN else lines
    console(stderr=True).print(*listed, sep="\n")


def choose_projects(found: Sequence[Found]) -> list[Found]:
    """Enter takes all: the question that follows decides."""
    question = "Which should engrain watch? Numbers such as 1 3-5, or Enter for all:"
    if chosen := ask_which(question, len(found), enter_is_all=True):
        return [found[position] for position in chosen]
    raise DeclinedError("Nothing was changed.")


def with_its_past(context: Context, project: Project, former: Path | None = None) -> Project:
    """A project that is about to be enabled, with what it had in another folder or on another machine."""
    moved = moves.catch_up(context.db, project.path)
    here = find_project(context.db, project.path) or Project(project.path)
    if was := moved or moves.adopt(context.db, here, former):
        tell_of_move(was)
    here = find_project(context.db, project.path) or here
    return with_worktrees(here, project.worktrees)


def mention_new_projects(context: Context) -> None:
    """Once each."""
    if new := discovery.unmentioned(context.db):
        note(wrapped(f"{discovery.described(new)} To choose what is watched: engrain setup --all"))
        discovery.note_mentioned(context.db, new)
