"""Upkeep: pruning, reporting, moving rules in and out, and going back to a backup."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from engrain.cli.options import (
    BranchOption,
    DryRunOption,
    JsonOption,
    OverrideOption,
    ProjectOption,
    SensitiveOption,
    TargetOption,
    YesOption,
)
from engrain.cli.output import note, print_json, say
from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.core.text import clip, one_line, plural

_PRUNED_SHOWN = 20


def register(app: typer.Typer) -> None:
    for command in (prune, report, export, restore):
        app.command()(command)
    app.command("import")(import_rules)


def prune(dry_run: DryRunOption = False, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Archive stale observations and candidates. Rules stay."""
    from engrain.cli.context import open_context
    from engrain.cli.views import observation_json
    from engrain.worker.jobs import run_pruning

    context = open_context(project, read_only=dry_run)
    db = context.db.for_dry_run() if dry_run else context.db
    present = [each for each in context.projects if each.id and each.path.is_dir()]
    results = [run_pruning(db, each, context.settings, context.now) for each in present]
    lone = [found for result in results for found in result.observations]
    quiet = [candidate for result in results for candidate in result.candidates]
    if as_json:
        print_json(
            {
                "dry_run": dry_run,
                "observations": [observation_json(o) | {"reason": reason} for o, reason in lone],
                "candidates": [{"id": c.id, "title": c.draft.title} for c in quiet],
            }
        )
        return
    for observation, reason in lone[:_PRUNED_SHOWN]:
        say(f"  {clip(one_line(observation.text or observation.command), 60)} ({reason})")
    for candidate in quiet[:_PRUNED_SHOWN]:
        say(f"  {candidate.draft.title} (last seen {candidate.last_seen:%Y-%m-%d})")
    verb = "Would archive" if dry_run else "Archived"
    say(f"{verb} {plural(len(lone), 'lone observation')} and {plural(len(quiet), 'candidate')}.")


def report(
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write one self-contained page.")] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show repeats over time, and whether each rule worked."""
    from engrain.cli.context import open_context
    from engrain.cli.reporting import show_report

    show_report(open_context(project), html, as_json)


def export(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Print the rules as JSON Lines."""
    from engrain.cli.context import open_context
    from engrain.worker.rulebook import current_rules
    from engrain.worker.upkeep.transfer import exported

    context = open_context(project)
    found = {rule.id: rule for each in context.rule_holders for rule in current_rules(context.db, each)}
    if as_json:
        print_json([exported(rule) for rule in found.values()])
    else:
        sys.stdout.writelines(json.dumps(exported(rule)) + "\n" for rule in found.values())


def import_rules(
    file: Annotated[Path, typer.Argument(help="JSON Lines with `text` on each line, or - for stdin.")],
    target: TargetOption = None,
    override: OverrideOption = False,
    confirm_sensitive: SensitiveOption = False,
    branch: BranchOption = False,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add rules from a file. They are personal unless --target says otherwise."""
    from engrain.cli.context import open_context
    from engrain.cli.deciding import Flags, approval_json, judging_planner, save_approvals
    from engrain.core.files import MAX_FILE_BYTES, decode
    from engrain.worker.upkeep.transfer import plan_import, require_agreement

    context = open_context(project)
    if str(file) != "-" and (not file.exists() or file.is_dir()):
        raise EngrainError(f"There is no file {file}.", "Give a file that `engrain export` wrote.")
    with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as source:  # Maybe a pipe.
        data = source.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise EngrainError(f"{file} is larger than {MAX_FILE_BYTES >> 20} MB.", "Import it in parts.")
    content = decode(data)
    with judging_planner(context, context.project) as planner:
        found = plan_import(planner, content, str(file), target or [])
        if not override:
            require_agreement(planner, found.approvals)
    if len(found.approvals) > 1 and not yes:
        note("\n".join(f"- {approval.rule.text}" for approval in found.approvals))
    if found.approvals:
        save_approvals(
            context, found.approvals, found.plan, Flags(yes, override, confirm_sensitive, branch, as_json)
        )
    if as_json:
        imported = [approval_json(approval) for approval in found.approvals]
        print_json({"imported": imported, "known": found.known, "model_error": planner.model_error})
    else:
        say(f"Imported {plural(len(found.approvals), 'rule')}; {found.known} already known.")


def restore(
    backup: Annotated[Path | None, typer.Argument(help="By default the newest.")] = None,
    yes: YesOption = False,
) -> None:
    """Put the database back as it was at a backup."""
    from engrain.cli.keyboard import confirm
    from engrain.db import backups

    database = Path(paths.database_file())
    backup = backup or next(filter(backups.is_intact, backups.available(database)), None)
    if (
        not backup
        and not backups.damaged_files(database)
        and (not database.exists() or backups.is_intact(database))
    ):
        raise EngrainError(
            "There is no backup yet, and the database is intact.", "The service makes one a day."
        )
    confirm(f"Go back to {backup}?" if backup else "There is no backup. Start afresh?", yes)
    backups.restore(database, backup)
    say(f"Restored {backup}." if backup else "Starting afresh: run `engrain enable` in each project.")
    say(f"What it replaces is kept in {database.parent / 'backups'}.")
