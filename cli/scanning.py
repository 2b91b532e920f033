"""`engrain scan`, for one project or for all."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from engrain.cli import render
from engrain.cli.context import Context
from engrain.cli.listing import Row, candidate_table
from engrain.cli.output import console, note, print_json, progress_bar, project_names, say, wrapped
from engrain.cli.views import candidate_json
from engrain.core.model import Project
from engrain.core.text import plural
from engrain.worker.discovery import survey, with_removed_worktrees
from engrain.worker.ingest.run import OnProgress
from engrain.worker.scan import Scan, scan
from engrain.worker.sessions.unread import unreadable_line

_SHOWN = 15
_PROJECTS_SHOWN = 6
_OTHER_LINES = 12  # Around the candidates, when all projects share one screen.


def show_scan(context: Context, *, everywhere: bool, as_json: bool) -> None:
    here = None if everywhere else context.project_in_hand()
    if here:
        chosen, elsewhere, unplaced = [with_removed_worktrees(context.db, here)], 0, None
    else:
        surveyed = survey(context.db)
        chosen = [one.project for one in surveyed.found]
        elsewhere, unplaced = surveyed.elsewhere, surveyed.unplaced
    with _progress(chosen) as on_progress:
        found = scan(context.db, chosen, context.settings, context.now, on_progress, unplaced)
    elsewhere += found.unplaced
    for problem in dict.fromkeys(found.problems):  # A file that names no folder is tried for every project.
        note(f"warning: {problem}")
    if as_json:
        print_json(_as_json(context, found) | {"sessions_elsewhere": elsewhere})
    elif chosen:
        _print(context, found, here, elsewhere)
    else:
        say("Your agents' records name no project yet.")
        if found.unreadable:
            say(unreadable_line(found.unreadable))
        _say_elsewhere(elsewhere)
        say("Run `engrain scan` in a project, or `engrain demo` to see an example.")


@contextmanager
def _progress(chosen: Sequence[Project]) -> Iterator[Callable[[int], OnProgress | None]]:
    """One project is measured in bytes, and several are counted."""
    alone = len(chosen) == 1
    with progress_bar(*[f"Reading {chosen[0].name}"] if alone else ["Reading", "projects"]) as tell:

        def on_project(position: int) -> OnProgress | None:
            if tell and not alone:
                tell(position, len(chosen))
            return tell if alone else None

        yield on_project


def _as_json(context: Context, found: Scan) -> dict[str, object]:
    return {
        **{name: found.total(name) for name in ("sessions", "repeats", "failures", "unread_prompts")},
        "covered": found.covered,
        "unreadable_files": len(found.unreadable),
        "projects": [
            {"path": one.project.path, "sessions": one.sessions, "repeats": one.repeats}
            for one in found.projects
        ],
        "candidates": [
            candidate_json(one, found.evidence[one.id], found.seen_in[one.id], context.now)
            for one in found.candidates
        ],
    }


def _print(context: Context, found: Scan, here: Project | None, elsewhere: int) -> None:
    name = here.name if here else plural(len(found.projects), "project")
    sessions = found.total("sessions")
    if sessions or not found.unreadable:
        say(f"{name}: {plural(sessions, 'session')}, {plural(found.total('repeats'), 'repeat')}.")
    if found.unreadable:
        say(f"{name}: {unreadable_line(found.unreadable)}")
    if failures := found.total("failures"):
        say(f"{found.covered} of {plural(failures, 'failure')} were repeats that a rule would have covered.")
    setup = "engrain setup" + " --all" * (context.in_project and not here)
    if found.candidates:
        say()
        _print_candidates(context, found, here)
    if not here:
        _print_projects(found)
        _say_elsewhere(elsewhere)
    if found.candidates:
        say(f"\nNothing was stored or sent. To turn these into rules: {setup}")
    elif sessions or not found.unreadable:
        say(f"Nothing keeps recurring so far. `{setup}` starts watching.")
    if unread := found.total("unread_prompts"):
        reads = here and here.reads_deeply(context.settings.assist)
        say(wrapped(f"Scan asks no model, so it could not read {plural(unread, 'message')} that you typed."))
        how = "engrain consolidate --force" if reads else setup
        say(f"To have your own model read them for lessons: {how}")


def _print_candidates(context: Context, found: Scan, here: Project | None) -> None:
    """For all projects, the best that leave the whole answer on one screen."""
    rows = [Row(one, found.seen_in[one.id]) for one in found.candidates[:_SHOWN]]
    names, out = {} if here else project_names(one.project for one in found.projects), console()
    room = shutil.get_terminal_size().lines - _OTHER_LINES if out.is_terminal and not here else None
    while True:
        table = candidate_table(rows, context.now, names, ids=False, brief=not here)
        if room is None or len(rows) <= 3 or len(out.render_lines(table)) <= room:
            break
        rows.pop()
    out.print(table)
    if more := len(found.candidates) - len(rows):
        say(f"…and {more} more, which --json lists.")


def _print_projects(found: Scan) -> None:
    names = project_names(one.project for one in found.projects)
    shown = [f"{names[one.project.path]} {one.repeats:,}" for one in found.projects[:_PROJECTS_SHOWN]]
    more = len(found.projects) - len(shown)
    listed = ", ".join(shown) + (f", and {plural(more, 'more project')}" if more else "")
    if found.total("repeats"):
        console().print(render.text(f"Repeats: {listed}.", "dim"))


def _say_elsewhere(count: int) -> None:
    if count:
        say(f"Left out: {plural(count, 'session')} in no project, or in a folder that is gone.")
