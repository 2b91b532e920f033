"""Correcting a candidate's group by hand. Later runs respect it."""

from dataclasses import replace

from engrain.cli import keyboard, render
from engrain.cli.context import Context
from engrain.cli.output import console
from engrain.cli.review.card import Card
from engrain.core.model import Observation
from engrain.core.text import plural
from engrain.db import observations
from engrain.worker.consolidate import regroup
from engrain.worker.consolidate.suggestions import suggest_merges

_LISTED = 30


def fix_group(context: Context, card: Card) -> tuple[str, str | None]:
    """Returns the id that the candidate has afterwards, and that of one split off it."""
    candidate = card.candidate
    with context.db.read() as connection:  # Of a shared lesson, only this project's part.
        card = replace(card, evidence=observations.evidence(connection, [candidate.id])[candidate.id])
    members = card.evidence[-_LISTED:]
    console().print(
        render.labelled(((f"  {n}", render.line(_gist(o), limit=140)) for n, o in enumerate(members, 1)), 3)
    )
    splitting = {"d": "drop examples", "s": "split some off"} if len(card.evidence) > 1 else {}
    key = keyboard.choose(splitting | {"m": "merge with a neighbour", "b": "back"}, on_end="b")
    if key == "m":
        return _merge(context, card), None
    if key == "b":
        return candidate.id, None
    chosen = [members[n].id for n in keyboard.pick_numbers("Which numbers? ", len(members))]
    together = key == "s"
    other = regroup.split(context.db, context.project, candidate, chosen, context.now, together=together)
    return candidate.id, other.id if other and together else None


def _merge(context: Context, card: Card) -> str:
    db, project = context.db, context.project
    groups = suggest_merges(db, project, card.evidence)
    if not groups:
        console().print(render.text("Nothing else here looks related.", "yellow"))
        return card.candidate.id
    chosen = keyboard.pick([(_gist(group[-1]), plural(len(group), "observation")) for group in groups])
    if chosen is None:
        return card.candidate.id
    with db.lock(f"project-{project.id}"):
        ids = [card.evidence[0].id, groups[chosen][0].id]
        merged = regroup.join(db, project, ids, context.now)
    return (merged or card.candidate).id


def _gist(observation: Observation) -> str:
    return observation.text or " → ".join(filter(None, (observation.command, observation.error)))
