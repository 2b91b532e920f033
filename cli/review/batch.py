"""The one question that `smart` and `yolo` ask about everything that is beyond doubt."""

from collections.abc import Sequence

from rich.rule import Rule as Divider

from engrain.cli import keyboard, render
from engrain.cli.deciding import where_saved
from engrain.cli.output import console
from engrain.cli.review.card import Card, Choices, deal
from engrain.cli.review.screen import Screen
from engrain.core.errors import DamagedError, EngrainError
from engrain.core.model import Candidate
from engrain.core.text import plural
from engrain.worker.decisions.journal import combine


def approve_together(screen: Screen, cards: Sequence[Card], left: Sequence[Candidate]) -> None:
    context, approvals = screen.context, [card.approval for card in cards if card.approval]
    console().print(
        "", Divider(render.text(f"{context.project.name} · all at once"), align="left", style="dim")
    )
    rows: list[render.Row] = [
        (
            "Approve",
            render.text(a.rule.text, "cyan") + render.text(f"  {where_saved(a.rule, context)}", "dim"),
        )
        for a in approvals
    ]
    rows += [("Skip", render.line(candidate.draft.title)) for candidate in left]
    edits = combine(edit for approval in approvals for edit in approval.plan.edits)
    console().print(render.labelled(rows), render.diff(edits, context.root))
    if not cards:
        console().print("None is clear enough to approve unseen. `engrain review` goes through them.")
    elif keyboard.agree(f"Save {plural(len(cards), 'rule')}?"):
        screen.run([card.candidate for card in cards if not _approve(screen, card)])


def _approve(screen: Screen, shown: Card) -> bool:
    """Each is planned again on top of the last. One that is no longer clear, or fails, is asked about."""
    card = deal(screen.context, shown.candidate, Choices(targets=shown.targets))
    if not card.is_beyond_doubt:
        return False
    try:
        screen.approve(card)
    except DamagedError:
        raise
    except EngrainError as error:
        console().print(render.text(str(error), "bold red"))
        return False
    return True
