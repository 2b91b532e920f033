"""`extract`: prepare, show everything, ask, save, and say where it went."""

import shlex
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from engrain.cli import render
from engrain.cli.context import Context
from engrain.cli.keyboard import is_interactive
from engrain.cli.library.dialogue import Dialogue, warn_of
from engrain.cli.library.questions import TerminalGuide, material_for
from engrain.cli.output import note, print_json, say
from engrain.core.errors import EngrainError
from engrain.core.scrub import safe
from engrain.core.text import clip, plural
from engrain.worker.formats.pwrl.deduplicate import PageAction, Placement
from engrain.worker.formats.pwrl.folder import FOLDER
from engrain.worker.formats.pwrl.similarity import Kinship
from engrain.worker.formats.pwrl.takeaway import Takeaway
from engrain.worker.library import save
from engrain.worker.library.pipeline import Guide, Prepared, prepare
from engrain.worker.library.readers import READERS
from engrain.worker.model.asking import model_for

_HINTS = 3


@dataclass(frozen=True)
class ExtractOptions:
    kind: str | None
    source: str | None
    mode: str
    commit: bool
    send: bool
    yes: bool
    confirm_sensitive: bool
    dry_run: bool
    as_json: bool


def run_extract(context: Context, request: ExtractOptions) -> None:
    project = context.project
    if request.commit:
        save.require_git(project.path)
    material = material_for(Dialogue(project.path, request.as_json), request.kind, request.source)
    dialogue = Dialogue(project.path, request.as_json)  # A pipe may have given way to the terminal.
    asking = is_interactive() and not request.dry_run
    guide = TerminalGuide(dialogue, request.confirm_sensitive) if asking else Guide(request.confirm_sensitive)
    model = None if request.dry_run else model_for(context.db, project, context.settings)
    if request.dry_run and context.settings.assist.provider != "off":
        note("A dry run sends nothing, so this is the result without a model.")
    elif request.send and not model:
        note("This project has no model to send to. Set assist.provider, and see assist.projects.")
    mode, may_send = "yolo" if request.yes else request.mode, partial(_may_send, dialogue, request)
    prepared = prepare(project.path, context.settings, material, model, may_send, mode, guide, context.now)
    if prepared.model_error:
        note(f"warning: {safe(prepared.model_error)} This is the result without a model.")
    warn_of(prepared.library.problems)
    outcome: dict[str, Any] = {"saved": False, "id": None, "backup": None, "commit": None}
    try:
        if not request.as_json or (asking and not request.yes):
            _preview(dialogue, prepared, material.kind, with_diff=request.dry_run or not request.yes)
        if prepared.placements and not request.dry_run:
            _confirm(dialogue, prepared, request)
            plan = save.plan_for(project, prepared)
            outcome |= {"saved": True, **asdict(save.save(context.db, plan, context.now))}
            if not request.as_json:
                _report(prepared, plan.subject)
            if request.commit:
                outcome["commit"] = save.commit_saved(
                    plan, [p.page.item.passage.origin for p in prepared.placements]
                )
                note(f"Committed as {outcome['commit']}.")
        elif prepared.held_back and not asking and not request.dry_run:
            raise EngrainError(
                "All that is new is sensitive, so nothing was saved.",
                "Pass --confirm-sensitive if you mean it; --yes does not cover this.",
            )
    finally:
        if request.as_json:  # Also after a refusal, so that a script sees what would have been saved.
            print_json({**outcome, **_as_json(prepared)})


def _may_send(dialogue: Dialogue, request: ExtractOptions, what: str) -> bool:
    if request.send:
        note(f"Sending {what}.")
    elif is_interactive() and not request.yes:
        return dialogue.decide(f"Send {what}?", {"y": "send", "n": "go on without the model"}) == "y"
    else:
        note(f"The model was not asked. Pass --send to send {what}.")
    return request.send


def _confirm(dialogue: Dialogue, prepared: Prepared, request: ExtractOptions) -> None:
    if request.yes:
        return
    if not is_interactive():
        raise EngrainError(
            "There is no terminal to ask in, so nothing was saved.", "Pass --yes to save this."
        )
    question = f"Save {plural(len(prepared.placements), 'learning')}{' and commit' * request.commit}?"
    if dialogue.decide(question, {"y": "save", "n": "do not save"}) != "y":
        raise EngrainError("Nothing was saved.")


def _preview(dialogue: Dialogue, prepared: Prepared, kind: str, *, with_diff: bool) -> None:
    if with_diff and prepared.placements:
        dialogue.diff(prepared.edits)
        table = render.table("Placement", "Category", "Confidence", "Learning")
        for placement in prepared.placements:
            item = placement.page.item
            table.add_row(
                placement.action, item.category, render.confidence(item.confidence), render.line(item.title)
            )
        dialogue.show("", table)
    for page, concerns in prepared.held_back:
        what = f"{page.item.title} ({page.item.passage.origin})"
        dialogue.show(render.text(f"Left out as sensitive: {what}: {'; '.join(concerns)}.", "yellow"))
    if prepared.held_back and not is_interactive():
        dialogue.show("Only --confirm-sensitive includes such text.")
    if prepared.known:
        pages = list(dict.fromkeys(path for _, path in prepared.known))
        where = f": {FOLDER}/{pages[0]}" if len(pages) == 1 else ""
        dialogue.show(f"{len(prepared.known)} already in the library{where}")
    if passed := [*(f"{count} {reason}" for reason, count in prepared.ignored.most_common())]:
        dialogue.show(render.text(f"Passed over: {'; '.join(passed)}.", "dim"))
    if not (prepared.placements or prepared.known or prepared.held_back or prepared.skipped):
        dialogue.show(f"Found no {'lesson in these ' * bool(prepared.ignored)}{READERS[kind].wanted}.")
    elif not prepared.placements:
        dialogue.show("Nothing new to save.")


def _report(prepared: Prepared, undo_id: str) -> None:
    for placement in prepared.placements:
        say(f"{'Saved' if placement.action is PageAction.ADD else 'Updated'} {FOLDER}/{placement.path}")
        say(f"  {placement.page.learning.description}")
        for likeness in placement.related[:_HINTS]:
            say(f"  Related: {clip(safe(likeness.other.title), 66)}\n    {FOLDER}/{likeness.other.path}")
        if hint := _refresh_hint(placement):
            verb = "contradicts" if placement.related[0].kinship is Kinship.OPPOSED else "overlaps"
            say(f"  It {verb} an older page. To settle that:\n    {hint}")
    say(f"Undo with `engrain undo {undo_id}`.")


def _refresh_hint(placement: Placement) -> str | None:
    if any(likeness.calls_for_refresh for likeness in placement.related):
        return f"engrain refresh {shlex.quote(f'file:{placement.path}')}"
    return None


def _as_json(prepared: Prepared) -> dict[str, Any]:
    folder = prepared.library.folder
    return {
        "learnings": [_placement_json(placement, folder) for placement in prepared.placements],
        "known": [{**_item_json(item), "path": folder / path} for item, path in prepared.known],
        "held_back": [
            {**_item_json(page.item), "sensitive": concerns} for page, concerns in prepared.held_back
        ],
        "ignored": dict(prepared.ignored),
        "skipped": prepared.skipped,
        "model": prepared.model or None,
        "model_error": safe(prepared.model_error) or None,
        "problems": [safe(problem) for problem in prepared.library.problems.values()],
    }


def _placement_json(placement: Placement, folder: Path) -> dict[str, Any]:
    related = [
        {
            "title": safe(likeness.other.title),
            "path": folder / likeness.other.path,
            "relation": likeness.kinship.name.lower(),
            "similarity": round(likeness.similarity, 2),
        }
        for likeness in placement.related
    ]
    return {
        **_item_json(placement.page.item),
        "action": placement.action,
        "path": folder / placement.path,
        "description": placement.page.learning.description,
        "text": placement.page.text,
        "related": related,
        "refresh": _refresh_hint(placement),
    }


def _item_json(item: Takeaway) -> dict[str, Any]:
    names = ("id", "title", "category", "domain", "severity", "tags", "confidence", "doubts")
    return {
        **{name: getattr(item, name) for name in names},
        "applicability": asdict(item.applicability),
        "source": item.passage.origin,
        "resembles": item.resembles or None,
    }
