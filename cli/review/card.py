"""One candidate as the reviewer has it in hand, and how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from rich.console import Group, RenderableType
from rich.text import Text

from engrain.cli import render
from engrain.cli.context import Context
from engrain.cli.deciding import where_saved
from engrain.cli.output import relative_time
from engrain.core.errors import EngrainError
from engrain.core.model import Candidate, Observation, Relation, Rule, Scope, State
from engrain.core.text import plural
from engrain.worker.consolidate.score import score
from engrain.worker.decisions.approval import Approval, Desk

_MATCHES = 3
_EXAMPLE_CHARS = 200
_CONFIDENT = 0.75


@dataclass(frozen=True)
class Choices:
    """What the reviewer has changed about a candidate so far."""

    text: str | None = None
    targets: Sequence[str] | None = None
    recall_only: bool = False
    supersede: bool = True


@dataclass(frozen=True)
class Card:
    candidate: Candidate
    evidence: Sequence[Observation]
    targets: Sequence[str]
    approval: Approval | None  # None while it cannot be approved.
    text: str | None
    obstacle: str = ""  # Why the target cannot be written.
    broken: Rule | None = None
    elsewhere: int = 0

    @property
    def is_beyond_doubt(self) -> bool:
        """Whether the quicker modes may put it in the one batch that they ask about."""
        approval, draft = self.approval, self.candidate.draft
        if approval is None or self.broken or self.candidate.state is not State.READY:
            return False
        objections = approval.conflicts or approval.duplicates or approval.sensitive or approval.warnings
        return draft.confidence >= _CONFIDENT and not objections


def deal(context: Context, candidate: Candidate, choices: Choices) -> Card:
    """Planned afresh each time, so the diff is always against the files as they are."""
    desk = Desk(context.db, context.project, context.now)
    evidence, broken = desk.evidence(candidate), desk.broken_rule(candidate)
    text = choices.text or candidate.draft.rule
    targets = choices.targets or desk.default_targets(candidate, text or "", evidence)
    card = Card(
        candidate, evidence, targets, None, text, broken=broken, elsewhere=desk.seen_elsewhere(candidate)
    )
    if text is None:
        return card
    try:
        rule = desk.rule_for(candidate, text)
        rule = replace(rule, always=rule.always and not choices.recall_only)
        return replace(card, approval=desk.plan(rule, targets, candidate, supersede=choices.supersede))
    except (EngrainError, OSError) as error:
        return replace(card, obstacle=str(error))


def draw(context: Context, card: Card, *, airy: bool = True) -> Group:
    gap: list[render.Row] = [("", "")] * airy
    candidate, approval, root = card.candidate, card.approval, context.root
    matches = approval.matches if approval else candidate.matches
    certain = [match for match in matches if match.relation is not Relation.RELATED]
    rows: list[render.Row] = [
        *_rule_rows(card),
        *render.match_rows((certain or matches[:1])[:_MATCHES], root),
        *render.concern_rows(approval.sensitive if approval else candidate.draft.sensitive),
        *gap,
        *(row for example in _examples(card.evidence) for row in _example_rows(example, context.now)),
        *gap,
        ("Target", _target(context, card)),
    ]
    if approval:
        rows += [("Retires", render.line(rule.text)) for rule in approval.plan.rules[1:]]
        rows += [(Text("Warning", "yellow"), render.text(warning)) for warning in approval.warnings]
    if card.obstacle:
        rows.append((Text("Cannot", "bold red"), render.text(card.obstacle)))
    title = approval.rule.title if approval else candidate.draft.title
    diff = [render.diff(approval.plan.edits, root)] if approval and approval.plan.edits else []
    return Group(
        render.line(title, "bold"), _figures(card, context.now), render.labelled(gap + rows, 9), *diff
    )


def recap(context: Context, card: Card, position: str) -> Group:
    """What the keys are about, for when the top of a card has scrolled away."""
    title = card.approval.rule.title if card.approval else card.candidate.draft.title
    rows: list[render.Row] = [(position, render.line(title, "bold")), ("", _figures(card, context.now))]
    if card.approval:
        rows.append(("", render.text(f"To be saved {where_saved(card.approval.rule, context)}", "dim")))
        rows += render.match_rows(card.approval.conflicts[:1], context.root)
    return Group("", render.labelled(rows, 6))


def _example_rows(observation: Observation, now: datetime) -> list[render.Row]:
    o = observation
    first = render.line(o.text or f"$ {o.command}", limit=_EXAMPLE_CHARS)
    first += render.text(f"  ({relative_time(o.time, now)}, {o.source})", "dim")
    details = {
        "  command": o.command if o.text else "",
        "  error": o.error,
        "  context": o.context,
        "  fix": o.resolution,
    }
    return [
        ("Example", first),
        *((name, render.line(text, limit=_EXAMPLE_CHARS)) for name, text in details.items() if text),
    ]


def _figures(card: Card, now: datetime) -> Text:
    candidate = card.candidate
    sessions = f" in {plural(candidate.sessions, 'session')}" if candidate.sessions else ""
    state = "" if candidate.state is State.READY else f" · {candidate.state}"
    seen = f"{candidate.type} · {plural(candidate.count, 'occurrence')}{sessions}"
    return Text.assemble(
        (f"{seen} · score {score(candidate, now):g} · confidence ", "dim"),
        render.confidence(candidate.draft.confidence),
        (state, "dim"),
    )


def _rule_rows(card: Card) -> list[render.Row]:
    draft, rows = card.candidate.draft, list[render.Row]()
    if card.broken:
        advice = Text("  It keeps being broken; other words may work better.", "yellow")
        rows.append(("Approved", render.text(card.broken.text) + advice))
    if card.text is None:
        rows.append(("Rule", Text("Needs your wording: press e.", "yellow")))
    else:
        rule = card.approval.rule if card.approval else None
        wording: RenderableType = render.text(rule.text if rule else card.text, "cyan")
        rows.append(("Rule", wording))
    if card.text == draft.rule:
        rows += [("Worded by", render.text(f"the model {draft.model}", "magenta"))] if draft.model else []
        rows += [("Doubt", render.line(doubt, "yellow")) for doubt in draft.doubts[:2]]
    return rows


def _target(context: Context, card: Card) -> Text:
    rule = card.approval and card.approval.rule
    personal = rule and rule.scope is not Scope.PROJECT
    target = render.text(
        where_saved(rule, context).removeprefix("as ") if rule and personal else ", ".join(card.targets)
    )
    if rule:
        target.append(f" · {rule.rule_type} · for {', '.join(rule.globs) or 'all files'}", "dim")
    if card.elsewhere:
        target.append(f" · also seen in {plural(card.elsewhere, 'other project')}", "dim")
    return target


def _examples(evidence: Sequence[Observation]) -> list[Observation]:
    """The newest of those that show most, and no two alike if that can be helped."""
    ranked = sorted(evidence, key=lambda o: (bool(o.resolution), bool(o.context), o.time, o.id), reverse=True)
    unlike = (o for o in ranked if (o.text, o.command) != (ranked[0].text, ranked[0].command))
    return ranked[:1] + [next(unlike, second) for second in ranked[1:2]]
