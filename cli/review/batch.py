"""The one question that `smart` and `yolo` ask about everything that is beyond doubt."""

from collections.abc import Sequence

from engrain.cli import keyboard, render
from engrain.cli.deciding import where_saved
from engrain.cli.listing import Row
from engrain.cli.output import console
from engrain.cli.review.card import Card
from engrain.cli.review.screen import Screen, heading
from engrain.core.edits import one_after_another
from engrain.core.errors import DamagedError, EngrainError
from engrain.core.text import plural
from engrain.worker.decisions.journal import combine


def approve_together(screen: Screen, clear: Sequence[Row], left: Sequence[Row]) -> None:
    context = screen.context
    with one_after_another():  # Two may change the same lines of one file.
        cards = [screen.deal(row) for row in clear]
    approvals = [card.approval for card in cards if card.approval]
    console().print("", heading(context, [context.project] if context.in_project else [], "all at once"))
    rows: list[render.Row] = [
        (
            "Approve",
            render.text(a.rule.text, "cyan")
            + render.text(f"  {where_saved(a.rule, a.plan.project, context.root)}", "dim"),
        )
        for a in approvals
    ]
    rows += [("Skip", render.line(row.candidate.draft.title)) for row in left]
    edits = combine(edit for approval in approvals for edit in approval.plan.edits)
    console().print(render.labelled(rows), render.diff(edits, context.root))
    if not cards:
        console().print("None is clear enough to approve unseen. `engrain review` goes through them.")
    elif keyboard.agree(f"Save {plural(len(cards), 'rule')}?"):
        screen.run([row for row, card in zip(clear, cards, strict=True) if not _approve(screen, row, card)])


def _approve(screen: Screen, row: Row, shown: Card) -> bool:
    """Each is planned again on top of the last. One that is no longer clear, or fails, is asked about."""
    card = screen.deal(row, shown.targets)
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
