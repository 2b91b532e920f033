"""Planning an approval: where the rule goes, the exact edits, and what the person must know first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from engrain.core import labels
from engrain.core.agents import AGENTS
from engrain.core.edits import Edit
from engrain.core.errors import EngrainError
from engrain.core.guard import concerns
from engrain.core.model import (
    Candidate,
    Gate,
    KnownRule,
    Match,
    Observation,
    Project,
    Relation,
    Rule,
    Scope,
    State,
    Type,
    Voice,
)
from engrain.core.one_look import one_look
from engrain.core.source import Outcome, Verdict
from engrain.core.target import Proposal
from engrain.core.text import clip, digest
from engrain.core.titles import title_for
from engrain.db import candidates, cursors, observations
from engrain.db.engine import Database
from engrain.worker.compare.index import RuleIndex
from engrain.worker.compare.kept import pair
from engrain.worker.compare.with_model import offline_relations, relations
from engrain.worker.consolidate import inbox
from engrain.worker.consolidate.build import Builder
from engrain.worker.consolidate.gates import overridden_rules
from engrain.worker.consolidate.score import READY_OCCURRENCES, score
from engrain.worker.decisions.choice import GLOBAL, Placement, default_targets, parse_target
from engrain.worker.decisions.gates import with_gate
from engrain.worker.decisions.journal import Plan, combine
from engrain.worker.decisions.queues import settle
from engrain.worker.decisions.rules import edits_to_change, reworded, tidy_wording
from engrain.worker.model.asking import Model
from engrain.worker.model.calls import ModelError
from engrain.worker.registry import PERSONAL, own_target
from engrain.worker.rulebook import Rulebook, read_rulebook
from engrain.worker.sessions.orders import is_standing_order

_OTHER_CANDIDATES = 2000


@dataclass(frozen=True)
class Approval:
    plan: Plan
    rule: Rule
    matches: Sequence[Match]
    sensitive: Sequence[str]
    warnings: Sequence[str]
    model_error: str | None  # Why the matches are the offline ones, though there is a model.

    @property
    def conflicts(self) -> list[Match]:
        return [match for match in self.matches if match.relation is Relation.CONFLICT]

    @property
    def duplicates(self) -> list[Match]:
        return [match for match in self.matches if match.relation is Relation.DUPLICATE]


class ApprovalPlanner:
    """Plans approvals against the project's rules as they stand now. After a decision, take a new one."""

    def __init__(self, db: Database, project: Project, now: datetime, model: Model | None = None) -> None:
        self.db, self.project, self.now, self._model = db, project, now, model
        self.model_error: str | None = None

    @cached_property
    def rulebook(self) -> Rulebook:
        return read_rulebook(self.db, self.project)

    @cached_property
    def _builder(self) -> Builder:
        return Builder(self.project, self.rulebook, set())

    def matches(self, texts: Sequence[str], standing: Sequence[KnownRule] | None = None) -> list[list[Match]]:
        """How each text relates to the project's rules, or to `standing`. The model judges until it fails."""
        standing = self.rulebook.known if standing is None else standing
        if self._model and not self.model_error:
            try:
                return relations(self._model, texts, standing)
            except ModelError as error:
                self.model_error = str(error)
        return offline_relations(texts, standing)

    def evidence(self, candidate: Candidate) -> list[Observation]:
        with self.db.read() as connection:
            return inbox.whole_evidence(connection, [candidate])[candidate.id]

    def twins(self, candidate: Candidate) -> list[Candidate]:
        with self.db.read() as connection:
            return inbox.twins(connection, candidate)

    def new_rule(self, text: str, **known: Any) -> Rule:
        """A rule from someone's own words. What `known` leaves out is inferred from them."""
        text = tidy_wording(text)
        inferred = Rule(
            id=digest(f"{self.project.path}\0{text}", 8),
            project_id=self.project.id,
            scope=Scope.PERSONAL,
            text=text,
            title=title_for(text),
            approved_at=self.now,
            rule_type=labels.infer_rule_type(text),
            category=labels.infer_category(text),
            domain=labels.infer_domain(text),
            globs=labels.infer_globs(text),
        )
        rule = replace(inferred, **known)
        if "always" not in known:
            # No prompt hints at a command that is about to fail, so its fix must be known from the start.
            rule = replace(
                rule, always=not rule.globs and (rule.type is Type.ERROR or is_standing_order(text))
            )
        while (taken := self.rulebook.rules.get(rule.id)) and taken.text != rule.text and "id" not in known:
            rule = replace(rule, id=digest(rule.id, 8))  # These words once made a rule that was edited since.
        return replace(rule, gate=rule.gate or taken.gate) if taken else rule

    def rule_for(self, candidate: Candidate, text: str | None = None, *, gated: bool = False) -> Rule:
        """The rule that approving `candidate` makes, in its drafted wording or in `text`."""
        rule, gate = self._worded(candidate, text), self.gate_for(candidate)
        if gated and not gate:
            raise EngrainError(
                f"Candidate {candidate.id} has no gate to offer.",
                "Approve it without --gate. `engrain rules gate` then sets one of your own.",
            )
        if gated:  # The gate brings the rule up when it is needed.
            return with_gate(self.db, replace(rule, always=False), gate)
        if self.is_overridden(candidate):
            return replace(rule, gate=None)
        return replace(rule, always=False) if _is_stated(candidate) and not candidate.rule_id else rule

    def gate_for(self, candidate: Candidate) -> Gate | None:
        earlier = self.broken_rule(candidate)
        return earlier.gate if earlier and self.is_overridden(candidate) else candidate.offered_gate

    def is_overridden(self, candidate: Candidate) -> bool:
        """Whether it came back because the agent keeps overriding its rule's gate."""
        earlier = self.broken_rule(candidate)
        return bool(earlier and earlier.gate and earlier in overridden_rules(self.db, self.project))

    def _worded(self, candidate: Candidate, text: str | None) -> Rule:
        draft = candidate.draft
        if text is None and draft.rule is None:
            why = " ".join(doubt.rstrip(".") + "." for doubt in draft.doubts[:1])
            raise EngrainError(
                f"Candidate {candidate.id} needs your wording. {why}".strip(),
                'Give it with --text "...", or word it in `engrain review`.',
            )
        wording = (draft.rule or "") if text is None else text
        if earlier := self.broken_rule(candidate):
            return reworded(earlier, wording, self.now)
        drafted = {"title": draft.title, "globs": draft.globs, "rule_type": draft.rule_type}
        known = drafted if wording == draft.rule else {}
        confidence = draft.confidence if wording == draft.rule else max(draft.confidence, 0.8)
        return self.new_rule(wording, id=candidate.id, type=candidate.type, confidence=confidence, **known)

    def broken_rule(self, candidate: Candidate) -> Rule | None:
        """The approved rule that this candidate came back to have reworded."""
        return self.rulebook.rules.get(candidate.rule_id or "") if candidate.state is State.READY else None

    def seen_elsewhere(self, candidate: Candidate) -> int:
        """How many other projects have a candidate with the same lesson."""
        if sharing := {twin.project_id for twin in self.twins(candidate)} - {self.project.id}:
            return len(sharing)
        if not candidate.draft.rule or not self._elsewhere:
            return 0
        return len(set(self._elsewhere.same_as(candidate.draft.rule)))

    @cached_property
    def _elsewhere(self) -> RuleIndex | None:
        with self.db.read() as connection:
            others = candidates.of_other_projects(connection, self.project.id, _OTHER_CANDIDATES)
        drafts = [
            KnownRule(other.draft.rule, id=str(other.project_id)) for other in others if other.draft.rule
        ]
        return RuleIndex(drafts) if drafts else None

    def default_targets(self, candidate: Candidate, text: str, evidence: Sequence[Observation]) -> list[str]:
        if earlier := self.broken_rule(candidate):
            return present_targets(earlier)
        if asked := [
            o.extra["targets"] for o in evidence if o.voice is Voice.REQUEST and "targets" in o.extra
        ]:
            return list(asked[-1])
        if self.seen_elsewhere(candidate):
            return [GLOBAL]
        if candidate.draft.personal or labels.is_about_this_machine(text) or _is_stated(candidate):
            return [PERSONAL]
        if own := own_target(evidence):
            return [own]
        globs = candidate.draft.globs if text == candidate.draft.rule else labels.infer_globs(text)
        return default_targets(self.project, self._agents_seen, text, globs)

    @cached_property
    def _agents_seen(self) -> set[str]:
        with self.db.read() as connection:
            return {name for name in AGENTS if cursors.of_source(connection, self.project.id, name)}

    @one_look()
    def plan(
        self,
        rule: Rule,
        targets: Sequence[str],
        candidate: Candidate | None = None,
        *,
        supersede: bool = True,
        matches: Sequence[Match] | None = None,
        warn: bool = True,
    ) -> Approval:
        """`targets` are named as a person would. With `supersede`, our conflicting rules are retired.

        Give `matches` if the rule was judged along with others. Without `warn`, no agent's account is asked.
        """
        with self.db.read() as connection:  # Another project's evidence stays out of this one's files.
            evidence = observations.evidence(connection, [candidate.id])[candidate.id] if candidate else []
        proposal = Proposal(rule, self.now, evidence)
        if candidate:
            parts = candidate.draft.parts if rule.text == candidate.draft.rule else {}
            proposal = replace(proposal, count=candidate.count, score=score(candidate, self.now), parts=parts)
        rule, written, warnings, keywords = self._write(proposal, targets, warn)
        if candidate and rule.text == candidate.draft.rule:
            matches = self._builder.compared(candidate).matches
        elif matches is None:
            (matches,) = self.matches([rule.text])
        matches = [self._unless_kept(rule, match) for match in matches if match.rule.id != rule.id]
        losers = self._superseded(rule, matches) if supersede else []
        retired = {old.id for old in losers}
        standing = (m for m in matches if m.relation is Relation.CONFLICT and m.rule.id not in retired)
        edits = [*(edit for old in losers for edit in edits_to_change(self.project, old, None)), *written]
        if candidate:
            edits += settle(self.project, Outcome(Verdict.APPROVED, evidence, self.now, rule.title, written))
        twins = self.twins(candidate) if candidate else []
        answered_too = [t for t in twins if rule.scope is Scope.GLOBAL or t.project_id == self.project.id]
        plan = Plan(
            self.project,
            "approve",
            candidate.id if candidate else rule.id,
            f"Approved: {rule.title}",
            combine(edits),
            [rule, *(replace(old, active=False, superseded_by=rule.id) for old in losers)],
            [(one, State.APPROVED) for one in (candidate, *answered_too) if one],
            kept=[_pair(rule, match) for match in standing],
        )
        held = [f'holds the word "{word}"' for word in keywords if word in rule.text.lower()]
        return Approval(plan, rule, matches, [*concerns(rule.text), *held], warnings, self.model_error)

    def _write(
        self, proposal: Proposal, names: Sequence[str], warn: bool
    ) -> tuple[Rule, list[Edit], list[str], list[str]]:
        """The rule with its scope and places, its edits, their warnings, and the targets' keywords."""
        rule, project = proposal.rule, self.project
        chosen = [parse_target(name) for name in names if name not in (PERSONAL, GLOBAL)]
        if chosen and len(chosen) < len(names):
            raise EngrainError(
                "A rule is either personal or in the project's files.", "Choose one of the two."
            )
        earlier = self.rulebook.rules.get(rule.id)
        held = earlier.places if earlier else {}
        kept = {
            target.name: held[target.name] for target, place in chosen if target.name in held and not place
        }
        edits: list[Edit] = []
        if earlier:
            left = {name: path for name, path in held.items() if name not in kept}
            edits += edits_to_change(project, replace(earlier, places=left), None)
            edits += edits_to_change(project, replace(earlier, places=kept), rule.text)
        new = [target.name for target, _ in chosen if warn and target.agent and target.name not in kept]
        places, warnings = (
            dict(kept),
            list(Placement(project, proposal, self._agents_seen).warnings(new)) if new else [],
        )
        if earlier and earlier.gate and not rule.gate:
            warnings.append(f"This removes the rule's gate on `{earlier.gate.on}`.")
        for target, place in chosen:
            if target.name not in kept:
                added = target.add(project, replace(proposal, place=place))
                places[target.name] = str(added[0].path)
                warnings += target.warn(added[0]) if target.warn else []
                edits += added
        scope = Scope.PROJECT if chosen else Scope.GLOBAL if GLOBAL in names else Scope.PERSONAL
        keywords = [word for target, _ in chosen for word in target.keywords]
        return (
            replace(rule, scope=scope, places=places, always=rule.always and not chosen),
            edits,
            warnings,
            keywords,
        )

    def _unless_kept(self, rule: Rule, match: Match) -> Match:
        return (
            replace(match, relation=Relation.RELATED) if _pair(rule, match) in self.rulebook.kept else match
        )

    def _superseded(self, rule: Rule, matches: Sequence[Match]) -> list[Rule]:
        ids = dict.fromkeys(match.rule.id for match in matches if match.relation is Relation.CONFLICT)
        ours = (self.rulebook.rules[rule_id] for rule_id in ids if rule_id in self.rulebook.rules)
        # One project's exception does not retire what holds for all the others.
        return [old for old in ours if old.scope is not Scope.GLOBAL or rule.scope is Scope.GLOBAL]


def _pair(rule: Rule, match: Match) -> str:
    return pair(rule.id, match.rule.id or match.rule.text)


def _is_stated(candidate: Candidate) -> bool:
    """A file says it already and is not heeded. A second copy there would not help."""
    return candidate.broken >= READY_OCCURRENCES


def present_targets(rule: Rule) -> list[str]:
    return list(rule.places) or [GLOBAL if rule.scope is Scope.GLOBAL else PERSONAL]


def require_consent(approval: Approval, *, override: bool, confirm_sensitive: bool) -> None:
    """For scripts: what a reviewer would be asked about is refused without its own flag."""
    if approval.conflicts and not override:
        other = approval.conflicts[0].rule
        retired = " and ".join(f"rule {old.id}" for old in approval.plan.rules[1:])
        raise EngrainError(
            f"CONFLICT: {clip(approval.rule.text, 300)!r} contradicts {clip(other.text, 300)!r} "
            f"({other.path or 'a personal rule'}).",
            f"Reword it, pass --keep-both, or pass --override, which retires {retired}."
            if retired
            else "Reword it, or pass --override to keep both: nothing is retired.",
        )
    if approval.sensitive and not confirm_sensitive:
        raise EngrainError(
            f"{clip(approval.rule.text, 300)!r} is sensitive: {'; '.join(approval.sensitive)}.",
            "Pass --confirm-sensitive if you mean it; --yes does not cover this.",
        )
