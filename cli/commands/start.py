"""Seeing what engrain does before setting anything up."""

import typer

from engrain.cli.options import JsonOption, ProjectOption
from engrain.cli.output import note, print_json, progress_bar, say, wrapped
from engrain.core.text import plural

_SCAN_SHOWN = 15


def register(app: typer.Typer) -> None:
    app.command()(demo)
    app.command()(scan)


def demo() -> None:
    """Run the whole loop on an example, in a temporary folder."""
    from engrain.cli.demo import run_demo

    run_demo()


def scan(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Show what this project's agents keep repeating. Stores nothing."""
    from engrain.cli.context import open_context
    from engrain.cli.listing import print_candidates
    from engrain.cli.views import candidate_json
    from engrain.worker import scan as scanning
    from engrain.worker.sessions.unread import unreadable_line

    context = open_context(project, read_only=True)
    here = context.project_or_folder
    with progress_bar(f"Reading {here.name}") as on_progress:
        found = scanning.scan(context.db, here, context.settings, context.now, on_progress)
    for problem in found.problems:
        note(f"warning: {problem}")
    if as_json:
        names = ("sessions", "repeats", "failures", "covered", "unread_prompts")
        figures = {name: getattr(found, name) for name in names}
        listed = [candidate_json(c, found.evidence[c.id], here, context.now) for c in found.candidates]
        print_json(figures | {"unreadable_files": len(found.unreadable), "candidates": listed})
        return
    if found.sessions or not found.unreadable:
        say(f"{here.name}: {plural(found.sessions, 'session')}, {plural(found.repeats, 'repeat')}.")
    if found.unreadable:
        say(f"{here.name}: {unreadable_line(found.unreadable)}")
    if found.failures:
        failures = plural(found.failures, "failure")
        say(f"{found.covered} of {failures} were repeats that a rule would have covered.")
    if found.candidates:
        say()
        print_candidates(context.at(here), [(here, c) for c in found.candidates[:_SCAN_SHOWN]], ids=False)
        if len(found.candidates) > _SCAN_SHOWN:
            say(f"…and {len(found.candidates) - _SCAN_SHOWN} more, which --json lists.")
        say("\nNothing was stored or sent. To turn these into rules: engrain setup")
    elif found.sessions or not found.unreadable:
        say("Nothing keeps recurring so far. `engrain setup` starts watching.")
    if found.unread_prompts:
        how = "consolidate --force" if here.reads_deeply(context.settings.assist) else "setup"
        unread = plural(found.unread_prompts, "message")
        say(wrapped(f"Scan asks no model, so it could not read {unread} that you typed."))
        say(f"To have your own model read them for lessons: engrain {how}")
