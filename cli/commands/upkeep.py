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
    KeepBothOption,
    OverrideOption,
    ProjectOption,
    SensitiveOption,
    TargetOption,
    YesOption,
    refuse_both,
)
from engrain.cli.output import print_json, say
from engrain.core import paths
from engrain.core.errors import EngrainError
from engrain.core.text import clip, one_line, plural

_PRUNED_SHOWN = 20


def register(app: typer.Typer) -> None:
    for command in (prune, report, export, restore):
        app.command()(command)
    app.command("import")(import_rules)


def prune(dry_run: DryRunOption = False, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Archive old observations and candidates. Rules stay."""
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


def export(
    everywhere: Annotated[
        bool, typer.Option("--all", help="Of every project, with the dismissals: for another machine.")
    ] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the rules as JSON Lines."""
    from engrain.cli.context import open_context
    from engrain.worker.rulebook import current_rules
    from engrain.worker.upkeep.export import dismissal_lines, rule_line, rule_lines

    refuse_both(everywhere, project)
    context = open_context(project)
    if context.in_project and not everywhere:
        lines = list(map(rule_line, current_rules(context.db, context.project)))
    else:
        current = [context.project] if context.in_project and not context.project.id else []
        lines = list(rule_lines(context.db, [*context.outside().rule_holders, *current]))
        lines += dismissal_lines(context.db) if everywhere else []
    if as_json:
        print_json(lines)
    else:
        sys.stdout.writelines(json.dumps(line) + "\n" for line in lines)


def import_rules(
    file: Annotated[Path, typer.Argument(help="JSON Lines with `text` on each line, or - for stdin.")],
    target: TargetOption = None,
    override: OverrideOption = False,
    keep_both: KeepBothOption = False,
    confirm_sensitive: SensitiveOption = False,
    branch: BranchOption = False,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add rules from a file, such as another machine's export.

    Those from `export --all` keep their scope and project. Others are personal, or go to --target.
    """
    from engrain.cli.context import open_context
    from engrain.cli.deciding import Flags
    from engrain.cli.importing import import_text
    from engrain.core.files import MAX_FILE_BYTES, decode

    context = open_context(project)
    if str(file) != "-" and (not file.exists() or file.is_dir()):
        raise EngrainError(f"There is no file {file}.", "Give a file that `engrain export` wrote.")
    with nullcontext(sys.stdin.buffer) if str(file) == "-" else file.open("rb") as source:  # Maybe a pipe.
        data = source.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise EngrainError(f"{file} is larger than {MAX_FILE_BYTES >> 20} MB.", "Import it in parts.")
    flags = Flags(yes, override or keep_both, confirm_sensitive, branch, as_json, keep_both)
    import_text(context, decode(data), str(file), target or [], flags)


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
