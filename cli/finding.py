"""The person's projects at the terminal: which one is meant, choosing among them, and enabling one."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.columns import Columns
from rich.text import Text

from engrain.cli import render
from engrain.cli.context import Context, tell_of_move
from engrain.cli.keyboard import ask_which
from engrain.cli.output import console, note, short_path, wrapped
from engrain.core.errors import DeclinedError
from engrain.core.model import Project
from engrain.core.text import plural
from engrain.worker import discovery, moves
from engrain.worker.decisions.follow_up import refresh_recall
from engrain.worker.discovery import Found
from engrain.worker.projects import enable, find_project, with_worktrees
from engrain.worker.upkeep.transfer import offer_awaited_rules

_ONE_COLUMN = 16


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


def start_watching(
    context: Context, project: Project, former: Path | None = None, **consents: Any
) -> Project:
    """Enable it, with what it had in another folder or on another machine."""
    db = context.db
    moved = moves.catch_up(db, project.path)
    here = find_project(db, project.path) or Project(project.path)
    if was := moved or moves.adopt(db, here, former):
        tell_of_move(was)
    elif original := moves.copied_from(db, here):
        note(wrapped(f"This is taken for a copy of {original.path}, and starts without its rules."))
        note(f"To move them here: engrain enable --from {shlex.quote(str(original.path))}")
    here = with_worktrees(find_project(db, project.path) or here, project.worktrees)
    enabled = enable(db, here, context.now, **consents)
    if lacking := offer_awaited_rules(db, enabled, context.settings):
        note(wrapped(f"Its files lack {plural(lacking, 'imported rule')}. To add: engrain review"))
    if enabled.git_folder and not Path(enabled.git_folder).is_dir():
        note(wrapped("git cannot find this worktree's repository. If that moved: git worktree repair"))
    refresh_recall(db, enabled)
    return enabled


def mention_new_projects(context: Context) -> None:
    """Once each."""
    if new := discovery.unmentioned(context.db):
        note(wrapped(f"{discovery.described(new)} To choose what is watched: engrain setup --all"))
        discovery.note_mentioned(context.db, new)
