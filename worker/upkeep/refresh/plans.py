"""The plan that carries out one of `refresh`'s suggestions, drawn on the files as they are now."""

from dataclasses import replace
from datetime import datetime

from engrain.core.errors import ChangedError
from engrain.core.model import Project, Rule, Scope
from engrain.core.text import plural
from engrain.db.engine import Database
from engrain.worker.decisions.approval import ApprovalPlanner
from engrain.worker.decisions.editing import plan_rule_edit
from engrain.worker.decisions.journal import Plan, combine
from engrain.worker.decisions.rules import edits_to_change, plan_retire
from engrain.worker.formats.pwrl.folder import load_library
from engrain.worker.formats.pwrl.revision import Revision, with_notice
from engrain.worker.rulebook import read_rulebook
from engrain.worker.upkeep.refresh.references import NOTICE, with_successors
from engrain.worker.upkeep.refresh.suggestions import Action, Reason, Suggestion

_DONE = {
    Action.UPDATE: "Updated",
    Action.SUPERSEDE: "Superseded",
    Action.CONSOLIDATE: "Consolidated",
    Action.ARCHIVE: "Archived",
}


def plan_suggestion(
    db: Database, project: Project, suggestion: Suggestion, now: datetime, wording: str | None = None
) -> Plan:
    """`wording` rewords the rule instead. ChangedError if an earlier decision has settled the matter."""
    library = load_library(project.path)
    rules = read_rulebook(db, project).rules if any(entry.rule for entry in suggestion.entries) else {}
    active = {learning.path for learning in library.active}
    for entry in suggestion.entries:
        current = rules.get(entry.key)
        if (entry.rule and (not current or current.text != entry.text)) or (
            entry.learning and entry.key not in active
        ):
            raise ChangedError(f"{entry.title!r} has changed since {suggestion.id} was proposed.")
    first = suggestion.changed[0]
    if first.rule:
        changed = [rules[entry.key] for entry in suggestion.changed]
        plan = _for_rules(db, project, suggestion, changed, now, wording)
        return replace(plan, subject=suggestion.id)
    revision = Revision(library, now)
    _change_page(revision, suggestion, first.key, now)
    return Plan(
        project, "refresh", suggestion.id, f"{_DONE[suggestion.action]}: {first.title}", revision.edits()
    )


def alternatives(suggestion: Suggestion) -> dict[str, Suggestion]:
    """Other ways to settle the same matter, by name."""
    first, kept = suggestion.changed[0], suggestion.kept
    others = {}
    if kept and kept.kind != "hand-written":
        others["swap"] = replace(suggestion, changed=(kept,), kept=first)
    if suggestion.reason is Reason.MISSING and suggestion.action is Action.UPDATE:
        others["archive"] = replace(suggestion, action=Action.ARCHIVE)
    elif suggestion.reason is Reason.MISSING and (
        first.learning or any(g.successor for g in suggestion.gone)
    ):
        others["update"] = replace(suggestion, action=Action.UPDATE)
    return others


def _for_rules(
    db: Database,
    project: Project,
    suggestion: Suggestion,
    rules: list[Rule],
    now: datetime,
    wording: str | None,
) -> Plan:
    rule = rules[0]
    if suggestion.reason is Reason.OVERSIZED:
        edits = combine(edit for one in rules for edit in edits_to_change(project, one, None))
        moved = [replace(one, scope=Scope.PERSONAL, places={}, always=False) for one in rules]
        return Plan(project, "refresh", "", f"Made {plural(len(rules), 'rule')} personal", edits, moved)
    if wording is not None or suggestion.action is Action.UPDATE:
        text = wording or with_successors(rule.text, suggestion.gone)
        approval = plan_rule_edit(ApprovalPlanner(db, project, now), rule, text, supersede=False)
        return replace(approval.plan, kept=())  # No conflict of the new words was shown.
    plan = plan_retire(project, rule)
    successor = suggestion.kept.rule.id if suggestion.kept and suggestion.kept.rule else None
    return replace(plan, rules=[replace(plan.rules[0], superseded_by=successor)])


def _change_page(revision: Revision, suggestion: Suggestion, path: str, now: datetime) -> None:
    kept = suggestion.kept
    if suggestion.action is Action.UPDATE:
        revision.update(path, lambda text: with_successors(text, suggestion.gone))
        if lost := " ".join(gone.sentence for gone in suggestion.gone if not gone.successor):
            revision.update(path, with_notice(f"{NOTICE} ({now:%Y-%m-%d}):** {lost}"))
    elif kept is None:
        revision.archive(path, suggestion.detail)
    elif kept.learning is None:
        revision.archive(path, f"Superseded by the rule: {kept.text}")
    elif suggestion.action is Action.CONSOLIDATE:
        revision.consolidate(kept.key, path)
    else:
        revision.supersede(path, kept.key)
