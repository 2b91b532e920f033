"""Starting and stopping collection, and seeing how it goes."""

from pathlib import Path
from typing import Annotated

import typer

from engrain.cli.options import DryRunOption, JsonOption, ProjectOption, YesOption, refuse_both
from engrain.cli.output import print_json, say
from engrain.core.text import plural


def register(app: typer.Typer) -> None:
    for command in (enable, disable, reset, status, consolidate):
        app.command()(command)


def enable(
    transcripts: Annotated[
        bool | None, typer.Option("--transcripts/--no-transcripts", help="Also read the agents' transcripts.")
    ] = None,
    deep: Annotated[
        bool | None, typer.Option("--deep/--no-deep", help="Have your model read a digest of each session.")
    ] = None,
    afc: Annotated[bool, typer.Option("--afc", help="Switch on afc's own collecting too.")] = False,
    drain: Annotated[
        bool | None,
        typer.Option("--drain/--no-drain", help="Archive stored entries, so that capped queues never fill."),
    ] = None,
    everywhere: Annotated[
        bool,
        typer.Option("--all", help="Every project that has sessions, with its transcripts. It asks first."),
    ] = False,
    former: Annotated[
        Path | None,
        typer.Option("--from", metavar="PATH", help="Where this project was, if that is not recognised."),
    ] = None,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Start collecting in this project, or in all."""
    from engrain.cli.context import open_context
    from engrain.cli.enabling import Consents, agree_to_all, enable_all, enable_here

    if deep and transcripts is False:
        raise typer.BadParameter("--deep reads transcripts, so it cannot go with --no-transcripts.")
    if everywhere and former:
        raise typer.BadParameter("--from is about one project, so it cannot go with --all.")
    refuse_both(everywhere, project)
    consents = Consents(
        deep or (everywhere or None if transcripts is None else transcripts), deep, drain, afc
    )
    if everywhere:
        found = agree_to_all(open_context(None, read_only=True), consents, yes=yes)
        enable_all(open_context(None), found, consents, as_json=as_json)
    else:
        enable_here(open_context(project), consents, former, as_json=as_json)


def disable(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Stop collecting in this project. Its rules stay."""
    from engrain.cli.context import open_context
    from engrain.worker import projects
    from engrain.worker.jobs import run_sharing

    context = open_context(project, gone_is_fine=True)
    projects.disable(context.db, context.project)
    run_sharing(context.db)
    if as_json:
        print_json({"path": context.project.path, "enabled": False})
    else:
        say(f"Disabled {context.project.path}. Its rules and what was collected stay.")


def reset(yes: YesOption = False, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Clear what is pending, queue files too."""
    from engrain.cli.context import open_context
    from engrain.cli.deciding import carry_out
    from engrain.worker.decisions.queues import plan_reset

    context = open_context(project)
    if context.project.enabled:
        context.collect(context.project)
    plan = plan_reset(context.db, context.project, context.now)
    cleared = (
        f"{plural(len(plan.archived), 'pending observation')} and {plural(len(plan.edits), 'queue file')}"
    )
    if needed := plan.archived or plan.edits or plan.candidates:
        carry_out(context, plan, f"Clear {cleared}?", yes=yes, quiet=as_json)
    if as_json:
        print_json({"observations": len(plan.archived), "files": [edit.path for edit in plan.edits]})
    else:
        say(f"Cleared {cleared}. To bring them back: engrain undo" if needed else "Nothing is pending.")


def status(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Show the service, notifications and each project's counts."""
    from engrain.cli.status import show_status

    if not show_status(project, as_json):
        raise typer.Exit(3)


def consolidate(
    force: Annotated[
        bool, typer.Option("--force", help="Group even below the threshold, and read every unread session.")
    ] = False,
    dry_run: DryRunOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Group new observations into candidates now, not on the timer."""
    from engrain.cli.consolidating import consolidate_and_report
    from engrain.cli.context import open_context

    context = open_context(project, read_only=dry_run)
    consolidate_and_report(context.for_dry_run() if dry_run else context, force=force, as_json=as_json)
