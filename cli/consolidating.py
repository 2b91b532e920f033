"""`engrain consolidate`."""

from engrain.cli.context import Context
from engrain.cli.model_work import reading_summary, work_with_progress
from engrain.cli.output import note, print_json, say, wrapped
from engrain.cli.views import Json
from engrain.core.errors import DamagedError, EngrainError
from engrain.core.model import UNDECIDED, Project
from engrain.core.text import plural
from engrain.worker.health import lapsed_consent, malformed_lines, project_counts
from engrain.worker.jobs import run_consolidation, run_replays
from engrain.worker.model_work import ModelWork
from engrain.worker.sessions.unread import unread_ids


def consolidate_and_report(context: Context, *, force: bool, as_json: bool) -> None:
    if context.in_project:
        result = _consolidate(context, context.project, force, as_json)
        if as_json:
            print_json(result)
        return
    results = []
    for project in context.enabled_projects():
        try:
            results.append(_consolidate(context, project, force, as_json))
        except DamagedError:
            raise
        except EngrainError as error:  # One bad project does not stop the others.
            note(f"warning: {error}")
    if as_json:
        print_json({"projects": results})


def _consolidate(context: Context, project: Project, force: bool, as_json: bool) -> Json:
    db, threshold, dry_run = context.db, context.settings.consolidate.threshold, context.db.dry_run
    context.collect(project)
    for problem in malformed_lines(db, project):
        note(f"warning: {problem}")
    runs = force or project_counts(db, project).pending >= threshold
    grouped = run_consolidation(db, project, context.settings) if runs else 0
    if runs:
        run_replays(db, project, context.settings, afresh=force)
    work = work_with_progress(context, project, everything=force) if runs and not dry_run else ModelWork()
    unread = len(unread_ids(db, project)) if project.transcripts else 0
    counts = project_counts(db, project)
    result = {"path": project.path, "ran": runs, "dry_run": dry_run, "grouped": grouped, **vars(counts)}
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
    if not as_json and (dry_run or counts.ready):
        say("Dry run: nothing was changed." if dry_run else "Next: engrain review")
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
