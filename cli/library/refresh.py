"""`refresh`: each proposal with its diff and a question, or a list of them for scripts."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text

from engrain.cli import keyboard, render
from engrain.cli.context import Context
from engrain.cli.keyboard import QUIT, is_interactive
from engrain.cli.library.dialogue import Dialogue, warn_of
from engrain.cli.output import note, print_json, short_path
from engrain.core.errors import ChangedError, EngrainError
from engrain.core.guard import concerns
from engrain.core.scrub import safe
from engrain.core.text import plural
from engrain.worker.decisions.journal import Plan
from engrain.worker.library.save import save
from engrain.worker.upkeep.refresh import scope as refresh_scope
from engrain.worker.upkeep.refresh.plans import alternatives, plan_suggestion
from engrain.worker.upkeep.refresh.suggestions import Action, Guidance, Reason, Suggestion, Survey, survey

_OTHER_WAYS = {"swap": ("o", "other way round"), "archive": ("a", "archive it"), "update": ("u", "update it")}
_FATES = {
    Action.UPDATE: "Update",
    Action.SUPERSEDE: "Drop",
    Action.CONSOLIDATE: "Merge",
    Action.ARCHIVE: "Archive",
}
_ENTRIES_SHOWN = 10


def run_refresh(
    context: Context, scope: str, *, yes: bool, dry_run: bool, as_json: bool, hand_written: bool
) -> None:
    if yes and not scope and not dry_run:
        raise EngrainError(
            "--yes needs to be told which proposals to apply, so nothing was changed.",
            "Give their ids, which `engrain refresh` lists, or `all` for every certain merge of learnings.",
        )
    project = context.project
    dialogue = Dialogue(project.path, as_json)
    found = survey(context.db, project, hand_written=hand_written)
    warn_of(found.library.problems)
    suggestions = refresh_scope.in_scope(found, scope, refresh_scope.kept_ids(context.db, project))
    asking = is_interactive() and not (yes or dry_run or as_json)
    applied: list[str] = []
    chosen: list[Suggestion] = []
    if yes and not dry_run:
        chosen = refresh_scope.named(found, scope) or [one for one in suggestions if one.certain]
        applied = _apply_all(context, dialogue, chosen)
    if as_json:
        print_json([_as_json(one, one.id in applied) for one in suggestions])
    elif not suggestions:
        dialogue.show(f"Nothing to refresh in {_size(found)}.")
    elif asking:
        _ask_about_each(context, dialogue, suggestions)
    else:
        left = [one for one in suggestions if one not in chosen]
        _list(context, dialogue, left, with_diffs=dry_run or bool(refresh_scope.named(found, scope)))


def _size(found: Survey) -> str:
    learnings = sum(entry.learning is not None for entry in found.entries)
    return f"{plural(len(found.entries) - learnings, 'rule')} and {plural(learnings, 'learning')}"


def _apply_all(context: Context, dialogue: Dialogue, chosen: Sequence[Suggestion]) -> list[str]:
    if manual := next((one for one in chosen if one.by_hand), None):
        raise EngrainError(
            f"{manual.id} is about text that was written by hand.", f"Edit {manual.changed[0].path} yourself."
        )
    applied = []
    for suggestion in chosen:
        try:
            plan = plan_suggestion(context.db, context.project, suggestion, context.now)
        except ChangedError as error:
            note(f"Skipped: {error}")
            continue
        _card(dialogue, suggestion, suggestion.id)
        dialogue.diff(plan.edits)
        _save(context, dialogue, plan)
        applied.append(suggestion.id)
    return applied


def _save(context: Context, dialogue: Dialogue, plan: Plan) -> None:
    save(context.db, plan, context.now)
    dialogue.show(
        render.text(plan.summary, "green"), render.text(f"Undo with `engrain undo {plan.subject}`.", "dim")
    )


def _list(
    context: Context, dialogue: Dialogue, suggestions: Sequence[Suggestion], *, with_diffs: bool
) -> None:
    for suggestion in suggestions:
        _card(dialogue, suggestion, suggestion.id)
        if with_diffs and not suggestion.by_hand:
            dialogue.diff(plan_suggestion(context.db, context.project, suggestion, context.now).edits)
    if ids := [one.id for one in suggestions if not one.by_hand]:
        dialogue.show(
            "",
            f"{plural(len(ids), 'proposal')} not applied.",
            f"See one's diff with `engrain refresh {ids[0]} --dry-run`.",
            f"Apply it with `engrain refresh {ids[0]} --yes`.",
        )


def _ask_about_each(context: Context, dialogue: Dialogue, suggestions: Sequence[Suggestion]) -> None:
    answers = []
    for number, suggestion in enumerate(suggestions, 1):
        try:
            answers.append(_ask(context, dialogue, suggestion, f"{number}/{len(suggestions)}"))
        except ChangedError as error:
            dialogue.show("", render.text(f"Skipped: {error}", "dim"))
        if QUIT in answers:
            break
    applied, kept = answers.count("y"), answers.count("k")
    dialogue.show(
        "", f"{applied} applied, {kept} kept as they are, {len(suggestions) - applied - kept} left for later."
    )


def _ask(context: Context, dialogue: Dialogue, suggestion: Suggestion, position: str) -> str:
    """Settle one proposal, and return the key that did."""
    db, project, shown, wording = context.db, context.project, suggestion, None
    while True:
        plan = None if shown.by_hand else plan_suggestion(db, project, shown, context.now, wording)
        _card(dialogue, shown, position, wording)
        dialogue.diff(plan.edits if plan else ())
        others = {_OTHER_WAYS[name]: other for name, other in alternatives(shown).items()} if plan else {}
        can_reword = shown.changed[0].rule is not None and shown.reason is not Reason.OVERSIZED
        choices = {
            **({"y": "apply"} if plan else {}),
            "n": "not now",
            "k": "keep for good",
            **dict(others.keys()),
            **({"e": "reword it"} if can_reword else {}),
        }
        key = dialogue.choose("Apply this?" if plan else "engrain leaves hand-written text to you.", choices)
        if key == "e":
            wording = _reworded(dialogue, wording or shown.changed[0].text) or wording
        elif other := next((other for (letter, _), other in others.items() if letter == key), None):
            shown, wording = other, None
        else:
            if key == "y" and plan:
                _save(context, dialogue, plan)
            elif key == "k":
                refresh_scope.keep(db, project, suggestion)
            return key


def _reworded(dialogue: Dialogue, text: str) -> str | None:
    wording = keyboard.edit_text(text)
    if wording and (found := concerns(wording)):
        dialogue.show(render.labelled([(Text("SENSITIVE", "bold red"), render.text("; ".join(found)))]))
        if dialogue.choose("Use this wording all the same?", {"i": "use it", QUIT: "drop it"}) != "i":
            return None
    return wording


def _card(dialogue: Dialogue, suggestion: Suggestion, position: str, wording: str | None = None) -> None:
    action = Action.UPDATE if wording else suggestion.action
    dialogue.heading(f"{action.title()}: {suggestion.reason}{' (by hand)' * suggestion.by_hand}", position)
    fate = "Move" if suggestion.reason is Reason.OVERSIZED and not suggestion.by_hand else _FATES[action]
    rows: list[render.Row] = [("Why", render.text(suggestion.detail))]
    rows += [(fate, _entry(dialogue, entry)) for entry in suggestion.changed[:_ENTRIES_SHOWN]]
    if more := suggestion.changed[_ENTRIES_SHOWN:]:
        rows.append(("", render.text(f"and {len(more)} more")))
    if wording:
        rows.append(("To", render.line(safe(wording))))
    if suggestion.kept:
        rows.append(("Into" if action is Action.CONSOLIDATE else "Keep", _entry(dialogue, suggestion.kept)))
    dialogue.show(render.labelled(rows, width=7))


def _entry(dialogue: Dialogue, entry: Guidance) -> Text:
    where = short_path(entry.path, dialogue.root) if entry.path else "personal rule"
    said = f"{entry.title}: {entry.text}" if entry.learning and entry.title not in entry.text else entry.text
    return Text.assemble(render.line(said, limit=240), "\n", render.text(where, "dim"))


def _as_json(suggestion: Suggestion, applied: bool) -> dict[str, Any]:
    def item(entry: Guidance) -> dict[str, Any]:
        own = entry.rule or entry.learning
        return {
            "kind": entry.kind,
            "id": own and own.id,
            "title": entry.title,
            "text": entry.text,
            "path": entry.path,
        }

    return {
        "id": suggestion.id,
        "action": suggestion.action,
        "reason": suggestion.reason,
        "detail": suggestion.detail,
        "changed": [item(entry) for entry in suggestion.changed],
        "kept": suggestion.kept and item(suggestion.kept),
        "missing": [{"name": gone.name, "successor": gone.successor or None} for gone in suggestion.gone],
        "certain": suggestion.certain,
        "by_hand": suggestion.by_hand,
        "applied": applied,
    }
