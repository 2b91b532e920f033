"""`engrain remember`: a rule at once if confirmed, and otherwise a candidate."""

from collections.abc import Sequence

from engrain.cli import render
from engrain.cli.context import Context
from engrain.cli.deciding import Flags, approval_json, save_approvals, where_saved
from engrain.cli.keyboard import is_interactive
from engrain.cli.output import console, print_json, say
from engrain.cli.views import matches_json, rule_json
from engrain.core.errors import DeclinedError
from engrain.core.model import Scope, State
from engrain.worker.decisions.approval import Approval, ApprovalPlanner
from engrain.worker.decisions.requests import request_rule


def remember_rule(
    context: Context, planner: ApprovalPlanner, approval: Approval, targets: Sequence[str], flags: Flags
) -> None:
    rule = approval.rule
    same = planner.rulebook.rules.get(rule.id)
    unchanged = same and not same.places and (same.scope, same.always) == (rule.scope, rule.always)
    # With no target named, the same words never move or narrow the rule that they made before.
    if same and (unchanged or (not targets and same.scope is not Scope.PERSONAL)):
        if flags.quiet:
            print_json(rule_json(same) | {"state": State.APPROVED})
        else:
            say(f"That is rule {same.id} already.")
        return
    if not (flags.yes or is_interactive()):
        if not flags.quiet:
            console().print(
                render.labelled(render.match_rows(approval.matches, planner.project.path)), end=""
            )
        _keep_as_candidate(context, approval, targets, flags.quiet)
        return
    try:
        save_approvals(context, [approval], approval.plan, flags)
    except DeclinedError:
        _keep_as_candidate(context, approval, targets, flags.quiet)
        return
    if flags.quiet:
        print_json(approval_json(approval) | {"state": State.APPROVED})
    else:
        say(f"Stored {rule.id} {where_saved(rule, context.project_or_folder, context.root)}.")
        say(f"Category: {rule.category or 'none'}. Domain: {rule.domain or 'general'}.")


def _keep_as_candidate(context: Context, approval: Approval, targets: Sequence[str], as_json: bool) -> None:
    rule = approval.rule
    candidate = request_rule(
        context.db,
        context.project,
        context.settings,
        rule.text,
        source="remember",
        category=rule.category,
        targets=targets,
    )
    if as_json:
        print_json(
            {
                "id": candidate.id,
                "state": candidate.state,
                "text": rule.text,
                "model_error": approval.model_error,
                **matches_json(approval.matches),
            }
        )
    elif candidate.state is State.READY:
        say(f"Not confirmed, so it waits as candidate {candidate.id}. `engrain review` decides on it.")
    else:
        say(f"That is candidate {candidate.id}, which is {candidate.state} already.")
