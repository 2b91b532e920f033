"""One candidate as the reviewer has it in hand, and how it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from rich.console import Group, RenderableType
from rich.text import Text

from engrain.cli import render
from engrain.cli.context import Context
from engrain.cli.deciding import where_saved
from engrain.cli.gates import gate_rows
from engrain.cli.output import short_path
from engrain.cli.review.examples import example_rows, most_telling
from engrain.core.errors import EngrainError
from engrain.core.model import Candidate, Gate, Observation, Relation, Rule, State, Type
from engrain.core.text import plural
from engrain.worker.consolidate.score import score
from engrain.worker.decisions.approval import Approval, ApprovalPlanner

_CONFIDENT = 0.75


@dataclass(frozen=True)
class Layout:
    """How much of a card is drawn."""

    airy: bool = True
    diff: bool = True
    examples: int = 2
    example_chars: int = 240
    matches: int = 3
    others: int = 3  # Commands that the gate would have stopped needlessly.


# The fullest that fits the screen is drawn. What it leaves out is one key away.
LAYOUTS = (
    Layout(),
    Layout(airy=False),
    Layout(diff=False),
    Layout(airy=False, diff=False),
    Layout(airy=False, diff=False, example_chars=110, others=2),
    Layout(airy=False, diff=False, examples=1, others=2),
    Layout(airy=False, diff=False, examples=1, example_chars=110, matches=1, others=1),
)


@dataclass(frozen=True)
class Choices:
    """What the reviewer has changed about a candidate so far."""

    text: str | None = None
    targets: Sequence[str] | None = None
    recall_only: bool = False
    supersede: bool = True
    gated: bool = False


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
    gate: Gate | None = None  # On offer.
    overridden: bool = False

    @property
    def awaits_replay(self) -> bool:
        return bool(self.candidate.gate and not self.candidate.gate.replay and not self.gate)

    @cached_property
    def examples(self) -> list[Observation]:
        return most_telling(self.evidence, self.text or "")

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
    planner = ApprovalPlanner(context.db, context.project, context.now)
    evidence, broken = planner.evidence(candidate), planner.broken_rule(candidate)
    text = choices.text or candidate.draft.rule
    targets = choices.targets or planner.default_targets(candidate, text or "", evidence)
    card = Card(
        candidate, evidence, targets, None, text, broken=broken, elsewhere=planner.seen_elsewhere(candidate)
    )
    card = replace(card, gate=planner.gate_for(candidate), overridden=planner.is_overridden(candidate))
    if text is None:
        return card
    try:
        rule = planner.rule_for(candidate, text, gated=choices.gated)
        rule = replace(rule, always=rule.always and not choices.recall_only)
        return replace(card, approval=planner.plan(rule, targets, candidate, supersede=choices.supersede))
    except (EngrainError, OSError) as error:
        return replace(card, obstacle=str(error))


def draw(context: Context, card: Card, layout: Layout = LAYOUTS[0]) -> Group:
    gap: list[render.Row] = [("", "")] * layout.airy
    candidate, approval, root = card.candidate, card.approval, context.root
    matches = approval.matches if approval else candidate.matches
    if candidate.broken and any(not citation.causes for citation in candidate.citations):
        matches = [match for match in matches if match.relation is Relation.CONFLICT]
    certain = [
        m for relation in (Relation.CONFLICT, Relation.DUPLICATE) for m in matches if m.relation is relation
    ]
    examples = card.examples[: layout.examples]
    rows: list[render.Row] = [
        *_rule_rows(card),
        *_citation_rows(candidate, root),
        *render.match_rows((certain or matches[:1])[: layout.matches], root),
        *render.concern_rows(approval.sensitive if approval else candidate.draft.sensitive),
        *gap,
        *(row for example in examples for row in example_rows(example, context.now, layout.example_chars)),
        *gap,
        *_gate_rows(card, layout),
        ("Target", _target(context, card)),
    ]
    if approval:
        rows += [("Retires", render.line(rule.text)) for rule in approval.plan.rules[1:]]
        rows += [(Text("Warning", "yellow"), render.text(warning)) for warning in approval.warnings]
    if card.obstacle:
        rows.append((Text("Cannot", "bold red"), render.text(card.obstacle)))
    title = approval.rule.title if approval else candidate.draft.title
    diff = (
        [render.diff(approval.plan.edits, root)] if layout.diff and approval and approval.plan.edits else []
    )
    return Group(
        render.line(title, "bold"), _figures(card, context.now), render.labelled(gap + rows, 9), *diff
    )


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
    if card.broken and not card.overridden:
        advice = Text(
            f"  It keeps being broken; {'a gate or ' * bool(card.gate)}other words may work better.", "yellow"
        )
        rows.append(("Approved", render.text(card.broken.text) + advice))
    if card.text is None:
        rows.append(("Rule", Text("Needs your wording: press e.", "yellow")))
    else:
        rule = card.approval.rule if card.approval else None
        wording: RenderableType = render.text(rule.text if rule else card.text, "cyan")
        rows.append(("Rule", wording))
    if card.text == draft.rule:
        rows += [("Worded by", render.text(draft.model, "magenta"))] if draft.model else []
        rows += [("Doubt", render.line(doubt, "yellow")) for doubt in draft.doubts[:2]]
    return rows


def _citation_rows(candidate: Candidate, root: Path) -> list[render.Row]:
    rows: list[render.Row] = []
    for citation in candidate.citations:
        place = f"{short_path(Path(citation.path), root)}:{citation.line}"
        said = render.line(f" {citation.text}", limit=100)
        if citation.causes:
            rows.append(("Cause", render.text(f"{place} tells the agent to do this: ", "yellow") + said))
        elif candidate.broken:
            since = f"{place} says so, and was broken {plural(candidate.broken, 'time')} since"
            told = render.text(f"{since}: ", "yellow") + said
            rows.append(("Written", render.text(f"{since}.", "yellow") if candidate.rule_id else told))
    return rows


def _gate_rows(card: Card, layout: Layout) -> list[render.Row]:
    if card.awaits_replay:
        return [("Gate", Text("One is drafted. Press p to replay it over your past commands.", "dim"))]
    if not card.gate:
        return []
    failed = "failed this way" if card.candidate.type is Type.ERROR else ""
    rows = gate_rows(card.gate, failed=failed, examples=layout.others)
    if card.overridden:
        rows[1:] = [
            ("", Text("The agent overrode it three times running: w keeps it, a drops it.", "yellow"))
        ]
    return rows


def _target(context: Context, card: Card) -> Text:
    rule = card.approval and card.approval.rule
    target = render.text(
        where_saved(rule, context.project_or_folder, context.root).partition(" ")[2]
        if rule
        else ", ".join(card.targets)
    )
    if rule:
        target.append(f" · {rule.rule_type} · for {', '.join(rule.globs) or 'all files'}", "dim")
    if card.elsewhere:
        target.append(f" · also seen in {plural(card.elsewhere, 'other project')}", "dim")
    return target
