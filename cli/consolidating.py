"""`engrain consolidate`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from engrain.cli.context import Context
from engrain.cli.model_work import reading_summary, work_with_progress
from engrain.cli.output import note, print_json, say, wrapped
from engrain.cli.views import Json
from engrain.core.errors import DamagedError, EngrainError
from engrain.core.model import UNDECIDED, Project
from engrain.core.text import plural
from engrain.worker.health import lapsed_consent, malformed_lines, project_counts
from engrain.worker.jobs import run_consolidation, run_replays, run_sharing
from engrain.worker.model_work import ModelWork
from engrain.worker.projects import as_stored
from engrain.worker.sessions.unread import unread_ids


def bring_up_to_date(context: Context, chosen: Sequence[Project], *, replay: bool) -> list[Project]:
    """Read and group what is new, across them too. Returns those that could be read."""
    read = []
    for project in chosen:
        with _sparing_the_others(context):
            context.collect(project)
            run_consolidation(context.db, project, context.settings)
            read.append(as_stored(context.db, project.id))
    run_sharing(context.db)
    for project in read if replay else ():
        run_replays(context.db, project, context.settings)
    return read


@contextmanager
def _sparing_the_others(context: Context) -> Iterator[None]:
    """Outside a project, one bad project does not stop the others."""
    try:
        yield
    except EngrainError as error:
        if context.in_project or isinstance(error, DamagedError):
            raise
        note(f"warning: {error}")


def consolidate_and_report(context: Context, *, force: bool, as_json: bool) -> None:
    grouped: dict[Project, int | None] = {}  # None below the threshold.
    for project in context.enabled_projects():
        with _sparing_the_others(context):
            grouped[project] = _group(context, project, force)
    if set(grouped.values()) != {None}:
        run_sharing(context.db)
    results = []
    for project, count in grouped.items():
        with _sparing_the_others(context):
            results.append(_finish(context, project, count, force, as_json))
    if as_json:
        print_json(results[0] if context.in_project else {"projects": results})
    elif context.db.dry_run:
        say("Dry run: nothing was changed.")
    elif any(result["ready"] for result in results):
        say("Next: engrain review")


def _group(context: Context, project: Project, force: bool) -> int | None:
    context.collect(project)
    for problem in malformed_lines(context.db, project):
        note(f"warning: {problem}")
    runs = force or project_counts(context.db, project).pending >= context.settings.consolidate.threshold
    return run_consolidation(context.db, project, context.settings) if runs else None


def _finish(context: Context, project: Project, grouped: int | None, force: bool, as_json: bool) -> Json:
    db, threshold, dry_run = context.db, context.settings.consolidate.threshold, context.db.dry_run
    if runs := grouped is not None:
        run_replays(db, project, context.settings, afresh=force)
    work = work_with_progress(context, project, everything=force) if runs and not dry_run else ModelWork()
    unread = len(unread_ids(db, project)) if project.transcripts else 0
    counts = project_counts(db, project)
    result = {"path": project.path, "ran": runs, "dry_run": dry_run, "grouped": grouped or 0, **vars(counts)}
    result |= {"read_sessions": work.sessions, "unread_sessions": unread}
    result |= {"capped": work.is_capped, "model_stopped": work.failure and str(work.failure)}
    if not as_json:
        malformed = f", {counts.malformed} malformed" if counts.malformed else ""
        say(f"{project.name}: {plural(counts.pending, 'undecided observation')}{malformed}.")
        if runs:
            say(f"{counts.ready} ready, {counts.watching} watching, {counts.documented} already documented.")
        else:
            say(f"That is below the threshold of {threshold}, so nothing was grouped. Use --force to do so.")
    _report_reading(context, project, work, unread, quiet=as_json)
    if dry_run and runs:
        from engrain.cli import listing

        found = listing.candidates_in(context, [project], UNDECIDED)
        if as_json:
            result["candidates"] = listing.candidates_json(context, found)
        else:
            listing.print_candidates(context, found)
    return result


def _report_reading(context: Context, project: Project, work: ModelWork, unread: int, *, quiet: bool) -> None:
    assist = context.settings.assist
    if not quiet and project.reads_deeply(assist):
        say(reading_summary(work, unread))
        if unread and not work.failure:
            say(
                "A dry run sends nothing."
                if context.db.dry_run
                else "To read now: engrain consolidate --force"
            )
    if work.failure:
        note(wrapped(str(work.failure) if work.is_capped else f"warning: {work.failure}"))
    if lapsed := lapsed_consent(project, assist):
        note(wrapped(f"warning: {lapsed}"))
