"""One rule: finding it from anywhere, showing it in full, and changing it."""

from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from engrain.cli import listing, render
from engrain.cli.context import Context
from engrain.cli.deciding import Flags, approval_json, judging_planner, save_approvals, where_saved
from engrain.cli.gates import gate_rows
from engrain.cli.keyboard import edit_text, is_interactive
from engrain.cli.output import console, print_json, relative_time, say, short_path
from engrain.cli.reporting import effect_json
from engrain.cli.review.examples import example_rows, most_telling
from engrain.core.errors import EngrainError
from engrain.core.model import Rule, Scope
from engrain.core.text import plural
from engrain.worker.decisions.choice import GLOBAL
from engrain.worker.decisions.editing import plan_rule_edit
from engrain.worker.projects import no_project
from engrain.worker.rulebook import current_rules, find_rule
from engrain.worker.upkeep.effect import Effect, effects, global_effects

_EXAMPLES = 2


def locate_rule(context: Context, rule_id: str) -> tuple[Context, Rule]:
    """A rule by its id or the start of it, and the context in which it is changed."""
    if context.in_project:
        holder, rule = find_rule(context.db, context.project, rule_id)
        return context.at(holder), rule
    found = {
        (rule.id, None if rule.scope is Scope.GLOBAL else project): rule
        for project in (no_project(context.db), *context.projects)
        for rule in current_rules(context.db, project)
        if rule_id and rule.id.startswith(rule_id)
    }
    if not found:
        raise EngrainError(f"There is no rule {rule_id!r}.", "`engrain rules` lists them.")
    if len(found) > 1:
        raise EngrainError(f"Several rules start with {rule_id!r}.", "Give the whole id, or --project PATH.")
    (_, owner), rule = found.popitem()
    return context.at(owner) if owner else context, rule


def show_rule(context: Context, rule: Rule, *, as_json: bool) -> None:
    for_all = rule.scope is Scope.GLOBAL
    db, now = context.db, context.now
    every = global_effects(db, now) if for_all else effects(db, context.project, now)
    effect = next(effect for effect in every if effect.rule.id == rule.id)
    if as_json:
        print_json(effect_json(effect) | {"project": None if for_all else context.project.path})
        return
    about = f"{rule.id} · {rule.type} · approved {relative_time(rule.approved_at, now)} · confidence "
    console().print(
        render.line(rule.title, "bold"),
        render.text(about, "dim") + render.confidence(effect.confidence),
        render.labelled([("", ""), *_rule_rows(context, effect), *_evidence_rows(context, effect)], 9),
        sep="\n",
    )


def _rule_rows(context: Context, effect: Effect) -> list[render.Row]:
    rule, project = effect.rule, context.project_or_folder
    rows: list[render.Row] = [("Rule", render.text(rule.text, "cyan"))]
    for target, path in rule.places.items():
        place = render.text(short_path(Path(path), context.root))
        rows.append(("In", place + render.text(f"  ({target})", "dim")))
    if not rule.places:
        rows.append(("Kept", render.text(where_saved(rule, project, context.root))))
    rows += [("For", render.text(", ".join(rule.globs)))] if rule.globs else []
    if rule.gate:
        rows += gate_rows(rule.gate, failed="failed", examples=0)
        rows.append(("Stops", Text(f"{effect.stops:,}, of which {effect.heeded:,} heeded")))
    return [*rows, ("Effect", listing.standing(effect))]


def _evidence_rows(context: Context, effect: Effect) -> list[render.Row]:
    if not effect.evidence:
        return [("Evidence", Text("None: it was typed, imported or pulled.", "dim"))]
    examples = most_telling(effect.evidence, effect.rule.text)[:_EXAMPLES]
    more = "; --json lists them all" * (len(effect.evidence) > len(examples))
    return [
        ("", ""),
        ("Evidence", Text(f"{plural(len(effect.evidence), 'observation')}{more}")),
        *(row for example in examples for row in example_rows(example, context.now, 140)),
    ]


def edit_rule(
    context: Context, rule: Rule, text: str | None, targets: Sequence[str], always: bool | None, flags: Flags
) -> None:
    if text is None and not targets and always is None:
        text = edit_text(rule.text) if is_interactive() else None
        if text is None:
            raise EngrainError(
                "No change was given, so nothing was changed.",
                'Pass --text "...", --target NAME, --always or --recall-only.',
            )
    owner = context.project if set(targets) - {GLOBAL} else context.project_or_none
    with judging_planner(context, owner) as planner:
        approval = plan_rule_edit(planner, rule, text, targets, always, supersede=not flags.keep_both)
    save_approvals(context, [approval], approval.plan, flags)
    if flags.quiet:
        print_json(approval_json(approval))
    elif targets or always is not None:
        say(f"Saved {where_saved(approval.rule, owner, context.root)}. To reverse it: engrain undo {rule.id}")
    else:
        say(f"Reworded {rule.id}. To reverse it: engrain undo {rule.id}")
