"""A candidate from a group of observations, and its state given the rules that stand."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from engrain.core.agents import AGENTS
from engrain.core.model import (
    UNDECIDED,
    Candidate,
    Draft,
    Gate,
    Observation,
    Project,
    Relation,
    State,
    Type,
    Voice,
)
from engrain.core.text import digest
from engrain.worker.compare.index import RuleIndex
from engrain.worker.consolidate.drafting.draft import draft
from engrain.worker.consolidate.drafting.gates import draft_gate
from engrain.worker.consolidate.score import (
    READY_OCCURRENCES,
    WEIGHTS,
    broken_since,
    keeps_recurring,
    occurrences,
)
from engrain.worker.rulebook import Rulebook
from engrain.worker.sessions.orders import is_standing_order

DRAFTED_FROM = 50


class Builder:
    def __init__(self, project: Project, rulebook: Rulebook, taken_ids: set[str]) -> None:
        self.project, self.rulebook, self._taken_ids = project, rulebook, taken_ids

    @cached_property
    def _index(self) -> RuleIndex:
        return RuleIndex(self.rulebook.known)

    def candidate(
        self, members: Sequence[Observation], previous: Candidate | None, worded: Draft | None = None
    ) -> Candidate | None:
        """None if the observations are too few to be worth watching. `worded` is a model's new draft."""
        if previous and (previous.state is State.DISMISSED or (previous.draft.model and not worded)):
            worded = previous.draft
        ripe = keeps_recurring(members) or any(map(_stands_alone, members)) or bool(worded and worded.lasting)
        repeated = occurrences(members) > 1 or members[0].voice is Voice.OVERHEARD
        shared = previous.shared if previous else None
        if not (ripe or repeated or worded or shared or (previous and previous.state not in UNDECIDED)):
            return None
        ordered = sorted(members, key=lambda o: (o.time, o.source, o.key))
        drafted = _backed(worded, members) if worded else draft(ordered[-DRAFTED_FROM:])
        # A queue's author meant its entries to be looked at. A transcript's did not.
        if drafted.rule is None and all(member.source in AGENTS for member in members):
            ripe = False
        types: Counter[Type] = Counter()
        for observation in members:
            types[observation.type] += observation.count
        built = Candidate(
            id=previous.id if previous else self._new_id(members),
            project_id=self.project.id,
            state=previous.state if previous else State.WATCHING,
            type=max(types, key=lambda kind: (types[kind], WEIGHTS[kind])),
            draft=drafted,
            count=types.total(),
            sessions=len({observation.session for observation in members} - {None}),
            first_seen=ordered[0].time,
            last_seen=ordered[-1].time,
            ripe=ripe or bool(shared and previous and previous.ripe),  # Other projects count too.
            rule_id=previous.rule_id if previous else None,
            gate=_gate(previous, drafted, ordered[-DRAFTED_FROM:]),
            shared=shared,
        )
        if previous and previous.state in UNDECIDED and previous.draft.lesson == built.draft.lesson:
            built = replace(built, matches=previous.matches, broken=previous.broken)
        return self._returned_if_broken(self.compared(built), members)

    def compared(self, candidate: Candidate) -> Candidate:
        """`candidate` set against today's rules. A model's verdict on a rule holds while that rule stands."""
        if candidate.state not in UNDECIDED:
            return candidate
        own = candidate.rule_id if candidate.state is State.READY else None
        found = (
            self._index.matches(candidate.draft.lesson, candidate.draft.title) if self.rulebook.known else []
        )
        judged = {m.rule: m for m in candidate.matches if m.model and m.rule in self.rulebook.known}
        guessed = (
            m for m in found if m.rule not in judged and not (judged and m.relation is Relation.RELATED)
        )
        matches = tuple(match for match in (*judged.values(), *guessed) if not own or match.rule.id != own)
        if candidate.draft.model:  # A model's wording is no ground for keeping a candidate out of review.
            matches = tuple(replace(match, certain=False) for match in matches)
        if own in self.rulebook.rules:
            return replace(candidate, matches=matches)
        twin = next((m.rule for m in matches if m.relation is Relation.DUPLICATE and m.certain), None)
        is_kept = twin and not (candidate.ripe and candidate.broken >= READY_OCCURRENCES)
        state = State.DOCUMENTED if is_kept else State.READY if candidate.ripe else State.WATCHING
        return replace(candidate, state=state, matches=matches, rule_id=twin.id if twin else None)

    def _returned_if_broken(self, candidate: Candidate, members: Sequence[Observation]) -> Candidate:
        rule = self.rulebook.rules.get(candidate.rule_id or "")
        if rule is None or candidate.state not in (State.APPROVED, State.DOCUMENTED):
            return candidate
        if keeps_recurring(since := broken_since(rule.approved_at, members)):
            return self.compared(replace(candidate, state=State.READY, broken=len(since)))
        return candidate

    def _new_id(self, members: Sequence[Observation]) -> str:
        new_id = digest(f"{self.project.path}\0{min(o.key for o in members)}", 8)
        while new_id in self._taken_ids or new_id in self.rulebook.rules:
            new_id = digest(new_id, 8)
        self._taken_ids.add(new_id)
        return new_id


def _gate(previous: Candidate | None, drafted: Draft, members: Sequence[Observation]) -> Gate | None:
    """With new evidence, it has to be replayed again."""
    if previous and previous.gate and previous.gate.model and previous.draft.rule == drafted.rule:
        return replace(previous.gate, replay=None)
    return None if drafted.sensitive else draft_gate(members)


def _backed(worded: Draft, members: Sequence[Observation]) -> Draft:
    """A model's wording earns its confidence from the evidence, a session at a time."""
    if not worded.model:
        return worded
    occasions = len({member.session or member.id for member in members}) + 3 * worded.lasting
    return replace(worded, confidence=round(min(0.5 + 0.07 * occasions, 0.9), 2))


def _stands_alone(observation: Observation) -> bool:
    """A request to save a rule, or one clear standing order in a queue."""
    if observation.voice in (Voice.REQUEST, Voice.ORDER):
        return True
    in_queue = observation.voice is not Voice.OVERHEARD
    return in_queue and observation.type is Type.CORRECTION and is_standing_order(observation.text)
