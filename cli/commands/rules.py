"""Rules: listing, rewording, retiring, checking, and adding one in your own words."""

from dataclasses import replace
from typing import Annotated

import typer

from engrain.cli.options import (
    BranchOption,
    JsonOption,
    KeepBothOption,
    OverrideOption,
    ProjectOption,
    RecallOnlyOption,
    SensitiveOption,
    TargetOption,
    YesOption,
)

RuleId = Annotated[str, typer.Argument(metavar="ID", help="A rule's id, or the start of it.")]


def register(app: typer.Typer) -> None:
    app.command()(remember)
    app.command()(check)
    group = typer.Typer(name="rules", invoke_without_command=True, rich_markup_mode=None)
    group.callback()(rules)
    group.command()(show)
    group.command()(edit)
    group.command()(gate)
    group.command()(retire)
    app.add_typer(group)


def rules(parsed: typer.Context, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """List the rules; show, edit, gate or retire one."""
    parsed.obj = project
    if parsed.invoked_subcommand:
        return
    from engrain.cli import listing
    from engrain.cli.context import open_context
    from engrain.cli.output import print_json
    from engrain.cli.reporting import effect_json, effects_by_project

    context = open_context(project)
    found = effects_by_project(context)
    if as_json:
        print_json([effect_json(effect) for effects in found.values() for effect in effects])
    else:
        for name, effects in found.items():
            listing.print_rules(name, context.root, effects)


def show(
    parsed: typer.Context, rule_id: RuleId, project: ProjectOption = None, as_json: JsonOption = False
) -> None:
    """Show one rule: its text, places, gate, effect and evidence."""
    from engrain.cli.context import open_context
    from engrain.cli.managing import locate_rule, show_rule

    show_rule(*locate_rule(open_context(project or parsed.obj), rule_id), as_json=as_json)


def edit(
    parsed: typer.Context,
    rule_id: RuleId,
    text: Annotated[str | None, typer.Option(help="The new wording. With no option you are asked.")] = None,
    target: TargetOption = None,
    always: Annotated[bool, typer.Option("--always", help="Give it at every session start.")] = False,
    recall_only: RecallOnlyOption = False,
    override: OverrideOption = False,
    keep_both: KeepBothOption = False,
    confirm_sensitive: SensitiveOption = False,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reword a rule, move it, or change when it is given."""
    from engrain.cli.context import open_context
    from engrain.cli.deciding import Flags
    from engrain.cli.managing import edit_rule, locate_rule

    if always and recall_only:
        raise typer.BadParameter("Give either --always or --recall-only.")
    context, rule = locate_rule(open_context(project or parsed.obj), rule_id)
    flags = Flags(yes, override or keep_both, confirm_sensitive, quiet=as_json, keep_both=keep_both)
    edit_rule(context, rule, text, target or [], always if always or recall_only else None, flags)


def gate(
    parsed: typer.Context,
    rule_id: RuleId,
    on: Annotated[
        str | None, typer.Option(metavar="PATTERN", help='The command to stop, such as "git push --force".')
    ] = None,
    unless_ran: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="Unless this has succeeded since the last edit.")
    ] = None,
    off: Annotated[bool, typer.Option("--off", help="Remove the gate.")] = False,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put a rule to the agent just before a command runs. Shows the replay first."""
    from engrain.cli import render
    from engrain.cli.context import open_context
    from engrain.cli.deciding import carry_out
    from engrain.cli.gates import gate_rows
    from engrain.cli.managing import locate_rule
    from engrain.cli.output import console, note, print_json, say
    from engrain.cli.views import rule_json
    from engrain.worker.consolidate.gates import replayed
    from engrain.worker.decisions.gates import plan_gate, written_gate

    if off == (on is not None) or (off and unless_ran):
        raise typer.BadParameter("Give either --on PATTERN, with or without --unless-ran, or --off.")
    context, rule = locate_rule(open_context(project or parsed.obj), rule_id)
    owner = context.project_or_none
    new = None if on is None else replayed(owner, written_gate(on, unless_ran), context.settings)
    plan = plan_gate(context.db, owner, rule, new)
    if (shown := new or rule.gate) and not (as_json and yes):
        rows = [("Rule", render.text(rule.text)), *gate_rows(shown, failed="failed")]
        console(stderr=as_json).print(render.labelled(rows))
    if new and not owner.transcripts:
        note("No past sessions were replayed. `engrain enable --transcripts` lets engrain read them.")
    carry_out(context, plan, "Set this gate?" if new else "Remove this gate?", yes=yes, quiet=as_json)
    if as_json:
        print_json(rule_json(plan.rules[0]))
    else:
        say(f"The gate is {'set' if new else 'removed'}. To reverse it: engrain undo {rule.id}")


def retire(
    parsed: typer.Context,
    rule_id: RuleId,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Take a rule out of every file, and stop recalling it."""
    from engrain.cli.context import open_context
    from engrain.cli.deciding import carry_out
    from engrain.cli.managing import locate_rule
    from engrain.cli.output import print_json, say
    from engrain.worker.decisions.rules import plan_retire

    context, rule = locate_rule(open_context(project or parsed.obj), rule_id)
    plan = plan_retire(context.project_or_none, rule)
    carry_out(context, plan, f"Retire “{rule.title}”?", yes=yes, quiet=as_json)
    if as_json:
        print_json({"id": rule.id, "state": "retired"})
    else:
        say(f"{plan.summary.rstrip('.')}. To reverse it: engrain undo {rule.id}")


def remember(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="The rule, in your words.")],
    category: Annotated[str | None, typer.Option(metavar="C", help="Inferred if not given.")] = None,
    everywhere: Annotated[bool, typer.Option("--global", help="For all your projects.")] = False,
    always: Annotated[bool, typer.Option("--always", help="Give it at every session start.")] = False,
    target: TargetOption = None,
    recall_only: RecallOnlyOption = False,
    override: OverrideOption = False,
    keep_both: KeepBothOption = False,
    confirm_sensitive: SensitiveOption = False,
    branch: BranchOption = False,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Save a rule in your own words.

    Unconfirmed, it waits as a candidate.
    """
    from engrain.cli.context import open_context
    from engrain.cli.deciding import Flags, judging_planner
    from engrain.cli.remembering import remember_rule
    from engrain.core.scrub import label
    from engrain.worker.decisions.choice import GLOBAL
    from engrain.worker.registry import PERSONAL

    context = open_context(project)
    targets = [*(target or []), *[GLOBAL] * everywhere]
    with judging_planner(context, context.project_or_none if everywhere else context.project) as planner:
        rule = planner.new_rule(" ".join(words))
        always = always or (rule.always and not recall_only)
        rule = replace(rule, category=label(category or rule.category), always=always)
        approval = planner.plan(rule, targets or [PERSONAL], supersede=not keep_both)
    flags = Flags(yes, override or keep_both, confirm_sensitive, branch, as_json)
    remember_rule(context, planner, approval, targets, flags)


def check(
    texts: Annotated[list[str], typer.Argument(metavar="TEXT...", help="One or more rules.")],
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Is this rule sensitive, a duplicate, in conflict?"""
    from engrain.cli import render
    from engrain.cli.context import open_context
    from engrain.cli.deciding import judging_planner
    from engrain.cli.output import console, print_json
    from engrain.cli.views import matches_json
    from engrain.core.guard import concerns
    from engrain.core.scrub import safe

    context = open_context(project)
    redacted, by_project, model_error = [safe(text) for text in texts], [], None
    for each in context.rule_holders:
        with judging_planner(context, each) as planner:
            by_project.append(planner.matches(redacted))
        model_error = model_error or planner.model_error
    results = []
    for number, (text, shown) in enumerate(zip(texts, redacted, strict=True)):
        reasons = concerns(text)
        matches = list(dict.fromkeys(match for found in by_project for match in found[number]))
        result = {"text": shown, "sensitive": bool(reasons), "concerns": reasons, **matches_json(matches)}
        results.append(result | {"model_error": model_error})
        if not as_json:
            rows = render.match_rows(matches, context.root) + render.concern_rows(reasons)
            verdict = rows or [("OK", render.text("Not sensitive, no duplicate, no conflict.", "green"))]
            console().print(render.text(shown, "bold"), render.labelled(verdict))
    if as_json:
        print_json(results)
