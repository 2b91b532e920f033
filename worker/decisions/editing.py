"""Changing a rule that stands: its words, its place, or when it is given."""

from collections.abc import Sequence
from dataclasses import replace

from engrain.core.errors import EngrainError
from engrain.core.model import Rule, Scope
from engrain.worker.decisions.approval import Approval, ApprovalPlanner, present_targets
from engrain.worker.decisions.gates import answered
from engrain.worker.decisions.rules import reworded
from engrain.worker.registry import PERSONAL


def plan_rule_edit(
    planner: ApprovalPlanner,
    rule: Rule,
    text: str | None,
    targets: Sequence[str] = (),
    always: bool | None = None,
    *,
    supersede: bool = True,
) -> Approval:
    """What is None or empty stays as it is. A rule that leaves its file goes on reaching every session."""
    in_files = rule.scope is Scope.PROJECT
    if rule.waits and not targets and always is not False:
        raise EngrainError(
            f"Rule {rule.id} waits for the files of {planner.project.name}.",
            "Run `engrain enable` there first, or pass --target personal.",
        )
    targets = targets or ([PERSONAL] if in_files and always is False else present_targets(rule))
    if always is not None and not all(name.startswith(PERSONAL) for name in targets):
        raise EngrainError(
            "Agents load a rule in a file by themselves, so its delivery cannot be set.",
            "Use --target personal, or leave out --always and --recall-only.",
        )
    changed = rule if text is None else reworded(rule, text, planner.now)
    given_always = (not rule.globs if in_files else rule.always) if always is None else always
    # Its words were judged when it was approved, and only new ones or a new reach raise the question again.
    is_judged = text is None and set(targets) <= {*present_targets(rule), PERSONAL}
    approval = planner.plan(
        replace(changed, always=given_always), targets, supersede=supersede, matches=[] if is_judged else None
    )
    if text is None and approval.rule == rule:
        raise EngrainError(f"Rule {rule.id} is like that already, so nothing was changed.")
    verb = (
        "Reworded" if text else "Changed the delivery of" if approval.rule.places == rule.places else "Moved"
    )
    plan = replace(
        approval.plan,
        action="edit",
        summary=f"{verb}: {approval.rule.title}",
        candidates=answered(planner.db, planner.project, rule),
    )
    return replace(approval, plan=plan, sensitive=() if is_judged else approval.sensitive)
