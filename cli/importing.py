"""`engrain import`: plan for every project that the file names, ask once, then save."""

import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

from engrain.cli import render
from engrain.cli.context import Context
from engrain.cli.deciding import Flags, approval_json, judging_planner, save_approvals
from engrain.cli.gates import announce_hook, hook_following
from engrain.cli.keyboard import ask, confirm, is_interactive
from engrain.cli.output import console, note, print_json, say, short_path, wrapped
from engrain.core.errors import EngrainError
from engrain.core.model import Project, Scope
from engrain.core.text import plural
from engrain.worker.decisions.approval import require_consent
from engrain.worker.jobs import run_sharing
from engrain.worker.projects import no_project
from engrain.worker.upkeep import transfer
from engrain.worker.upkeep.destinations import note_destinations
from engrain.worker.upkeep.transfer import Import


def import_text(context: Context, content: str, name: str, targets: Sequence[str], flags: Flags) -> None:
    here = context.project if context.in_project else None
    entries = transfer.read_entries(context.db, here, content, name, to_targets=bool(targets))
    by_project: dict[Project, list[transfer.Entry]] = {}
    for entry in entries:
        by_project.setdefault(entry.project or context.project, []).append(entry)
    with ExitStack() as stack:
        planners = [stack.enter_context(judging_planner(context, project)) for project in by_project]
        found = [
            transfer.plan_import(
                one, by_project[one.project], targets, entries, supersede=not flags.keep_both
            )
            for one in planners
        ]
        for planner, one in zip(planners, found, strict=True) if not flags.override else ():
            transfer.require_agreement(planner, one.foreign)
    # What contradicts another rule of the file by now was overridden, here or before the export.
    found = [
        transfer.with_conflicts_kept(one) if flags.override or one.approvals != one.foreign else one
        for one in found
    ]
    if changing := [one for one in found if one.approvals or one.plan.candidates]:
        _save(context, changing, _with_sensitive_asked(changing, flags))
    note_destinations(context.db, {e.reference: e.project for e in entries if e.reference and e.project})
    if flags.quiet:
        print_json(
            {
                "imported": [approval_json(a) | _whose(one) for one in found for a in one.approvals],
                "known": sum(one.known for one in found),
                "dismissed": sum(len(one.dismissals) for one in found),
                "waiting": [one.plan.project.path for one in changing if _waits(one)],
                "model_error": next(filter(None, (planner.model_error for planner in planners)), None),
            }
        )
        return
    rules, dismissals = sum(len(one.approvals) for one in found), sum(len(one.dismissals) for one in found)
    say(f"Imported {_counted(rules, dismissals)}; {sum(one.known for one in found)} already known.")
    _say_what_waits(list(filter(_waits, changing)), entries)


def _say_what_waits(waiting: Sequence[Import], entries: Sequence[transfer.Entry]) -> None:
    named = {entry.reference for entry in entries if entry.reference}
    clones = Counter(filter(None, (reference.remote or reference.commit for reference in named)))
    for one in waiting:
        counted, where = _counted(len(one.approvals), len(one.dismissals)), one.plan.project
        path, is_clone = short_path(where.path), clones[where.remote or where.first_commit] > 1
        say(wrapped(f"Waiting for {path if is_clone else where.remote or path}: {counted}.", 2))
        if is_clone:
            say(f"  If that clone has another name here: engrain enable --from {shlex.quote(path)}")
    if waiting:
        say("Once a project is here, run `engrain enable` in it.")


def _with_sensitive_asked(found: Sequence[Import], flags: Flags) -> Flags:
    """Anyone can write a file that looks like an export, so even ours needs the separate confirmation."""
    sensitive = [approval for one in found for approval in one.approvals if approval.sensitive]
    if not sensitive or flags.confirm_sensitive or flags.yes or not is_interactive():
        return flags
    note("\n".join(wrapped(f"Sensitive: {approval.rule.text}", 2) for approval in sensitive))
    return replace(flags, confirm_sensitive=ask(f"Really import {'these' if sensitive[1:] else 'this'}?"))


def _save(context: Context, found: Sequence[Import], flags: Flags) -> None:
    first = found[0]
    is_for_here = context.in_project and first.plan.project.path == context.project.path
    if len(found) == 1 and is_for_here and not first.dismissals:
        if len(first.approvals) > 1 and not flags.yes:
            note("\n".join(f"- {approval.rule.text}" for approval in first.approvals))
        save_approvals(context, first.approvals, first.plan, flags)
        return
    if flags.branch:
        raise EngrainError("--branch commits to one project, and this file is for more.", "Leave it out.")
    for approval in (approval for one in found for approval in one.approvals):
        require_consent(approval, override=flags.override, confirm_sensitive=flags.confirm_sensitive)
    for one in found if not (flags.quiet and flags.yes) else ():
        _show(context, one, flags)
    rules = [rule for one in found for rule in one.plan.rules]
    announce_hook(rules)
    confirm("Import?", flags.yes)
    with hook_following(rules):
        for one in found:
            transfer.save(context.db, one, context.now)
    run_sharing(context.db)


def _show(context: Context, one: Import, flags: Flags) -> None:
    project = one.plan.project
    heading = "Every project" if project.path == no_project(context.db).path else short_path(project.path)
    rows: list[render.Row] = [
        ("  Rule" if rule.active else "  Retires", render.line(rule.text)) for rule in one.plan.rules
    ]
    rows += [("  Dismissed", render.line(candidate.draft.title)) for candidate in one.dismissals]
    console(stderr=flags.quiet).print(
        render.text(heading, "bold") + render.text(" (not here yet)" * _waits(one), "dim"),
        render.labelled(rows, 11),
        render.diff(one.plan.edits, project.path),
    )


def _waits(one: Import) -> bool:
    return not one.plan.project.path.is_dir()


def _whose(one: Import) -> dict[str, object]:
    for_all = all(approval.rule.scope is Scope.GLOBAL for approval in one.approvals)
    return {"project": None if for_all else one.plan.project.path}


def _counted(rules: int, dismissals: int) -> str:
    return plural(rules, "rule") + f" and {plural(dismissals, 'dismissal')}" * bool(dismissals)
