"""Deciding on candidates, at the review screen or from a script."""

from dataclasses import replace
from typing import Annotated

import typer

from engrain.cli.options import (
    BranchOption,
    DryRunOption,
    JsonOption,
    KeepBothOption,
    Mode,
    ModeOption,
    OverrideOption,
    ProjectOption,
    RecallOnlyOption,
    SensitiveOption,
    TargetOption,
    YesOption,
)

CandidateId = Annotated[str, typer.Argument(metavar="ID", help="A candidate's id, or the start of it.")]


def register(app: typer.Typer) -> None:
    for command in (review, candidates, approve, dismiss, undo):
        app.command()(command)


def review(
    everything: Annotated[bool, typer.Option("--all", help="Also those being watched.")] = False,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="N",
            help="Stop after this many. Otherwise they come 5 at a time.",
            show_default=False,
        ),
    ] = None,
    mode: ModeOption = Mode.DETAILED,
    dry_run: DryRunOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Decide on candidates, one key each."""
    from engrain.cli.context import open_context
    from engrain.cli.review.session import run_review

    context = open_context(project, read_only=dry_run)
    run_review(
        context.for_dry_run() if dry_run else context,
        everything=everything,
        limit=limit,
        mode=mode,
        as_json=as_json,
    )


def candidates(
    everything: Annotated[bool, typer.Option("--all", help="Also watching and documented ones.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the candidates that are ready."""
    from engrain.cli import listing
    from engrain.cli.context import open_context
    from engrain.cli.output import print_json, say
    from engrain.core.model import UNDECIDED, State

    context = open_context(project)
    listed = listing.candidates_in(context, context.watched, UNDECIDED if everything else [State.READY])
    if as_json:
        print_json(listing.candidates_json(context, listed))
    elif listed:
        listing.print_candidates(context, listed)
    else:
        say(f"No candidates{'' if everything else ' are ready'}. `engrain review` looks for new ones.")


def approve(
    candidate_id: CandidateId,
    text: Annotated[str | None, typer.Option(help="Your own wording.", show_default=False)] = None,
    gate: Annotated[bool, typer.Option("--gate", help="With its drafted gate.")] = False,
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
    """Make a candidate a rule."""
    from engrain.cli.context import open_context
    from engrain.cli.deciding import (
        Flags,
        approval_json,
        find_candidate,
        judging_planner,
        replay_gates,
        save_approvals,
        where_saved,
    )
    from engrain.cli.output import print_json, say
    from engrain.worker.registry import PERSONAL

    context, candidate = find_candidate(open_context(project), candidate_id)
    if gate and candidate.gate and not candidate.gate.replay:
        replay_gates(context, candidate)
        _, candidate = find_candidate(context, candidate.id)
    with judging_planner(context, context.project) as planner:
        rule = planner.rule_for(candidate, text, gated=gate)
        if recall_only:
            rule, target = replace(rule, always=False), target or [PERSONAL]
        targets = target or planner.default_targets(candidate, rule.text, planner.evidence(candidate))
        approval = planner.plan(rule, targets, candidate, supersede=not keep_both)
    save_approvals(
        context,
        [approval],
        approval.plan,
        Flags(yes, override or keep_both, confirm_sensitive, branch, as_json),
    )
    if as_json:
        print_json(approval_json(approval))
    else:
        saved = where_saved(approval.rule, context.project, context.root)
        say(f"Saved {saved}. To reverse it: engrain undo {candidate.id}")


def dismiss(
    candidate_id: CandidateId,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Turn a candidate down for good."""
    from engrain.cli.context import open_context
    from engrain.cli.deciding import carry_out, find_candidate
    from engrain.cli.output import print_json, say
    from engrain.worker.decisions.queues import plan_dismissal

    context, candidate = find_candidate(open_context(project), candidate_id)
    plan = plan_dismissal(context.db, context.project, candidate, context.now)
    carry_out(context, plan, f"Dismiss “{candidate.draft.title}” for good?", yes=yes, quiet=as_json)
    if as_json:
        print_json({"id": candidate.id, "state": "dismissed"})
    else:
        say(f"{plan.summary}. To reverse it: engrain undo {candidate.id}")


def undo(
    subject: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="A candidate or rule; by default the last decision.")
    ] = None,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reverse a decision, keeping later hand edits."""
    from engrain.cli import render
    from engrain.cli.context import open_context
    from engrain.cli.gates import hook_following
    from engrain.cli.keyboard import confirm
    from engrain.cli.output import console, note, print_json, say
    from engrain.worker.decisions import undo as undoing

    context = open_context(project)
    owner = undoing.project_that_decided(context.db, context.project if context.in_project else None, subject)
    where = f" in {owner.name}" if not context.in_project and owner in context.projects else ""
    reversal = undoing.plan_undo(context.db, owner, subject)
    decision = reversal.decision
    if reversal.edits and not (as_json and yes):
        console(stderr=as_json).print(render.diff(reversal.edits, context.root))
    confirm(f"Undo “{decision.summary}”{where}?", yes)
    with hook_following():
        undoing.undo(context.db, reversal)
    if as_json:
        print_json(
            {"id": decision.subject, "action": decision.action, "files": [e.path for e in reversal.edits]}
        )
    else:
        say(f"Undid “{decision.summary}”{where}.")
    for caveat in undoing.caveats(reversal):
        note(caveat)
