"""A model words the rules of ready candidates, and judges them against the rules that stand."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

from engrain.core.model import Candidate, KnownRule, Match, Observation, Project, Relation, State, Voice
from engrain.core.settings import Settings
from engrain.core.text import one_line
from engrain.db import candidates, observations
from engrain.worker.assist.asking import Model
from engrain.worker.assist.questions import JUDGE, WORD, Item, Wording, describe, excerpt
from engrain.worker.assist.vetting import is_fit, is_sensitive, subject_of
from engrain.worker.consolidate.compare import RuleIndex
from engrain.worker.consolidate.score import best_first
from engrain.worker.consolidate.words import overlap

_BEST = 40
_EXAMPLES = 4
_NEAREST_RULES = 3
_RULE_CHARS = 400


def word_candidates(model: Model, project: Project, settings: Settings, rules: Sequence[KnownRule]) -> None:
    ready = [c for c in _ready(model, project) if not c.draft.sensitive and c.draft.model != model.label]
    with model.db.read() as connection:
        evidence = {c.id: observations.newest_of(connection, c.id, 50) for c in ready}
    ready = [c for c in ready if not any(o.voice is Voice.REQUEST or is_sensitive(o) for o in evidence[c.id])]
    items = [_examples(evidence[c.id], settings.capture.excerpt_chars) for c in ready]
    worded = [
        (old, new)
        for old, answer in zip(ready, model.answers(WORD, items), strict=True)
        if answer and (new := _worded(old, answer, evidence[old.id], model.label))
    ]
    if worded:
        index = RuleIndex(rules)
        _save(model, [(old, _compared(new, index)) for old, new in worded])


def judge_candidates(model: Model, project: Project, rules: Sequence[KnownRule]) -> None:
    ready = [c for c in _ready(model, project) if c.draft.rule and not c.draft.sensitive]
    words = [(rule, subject_of(rule.text)) for rule in rules]
    pairs = [(candidate, match) for candidate in ready for match in _worth_judging(candidate, words)]
    items = [
        {"new": excerpt(c.draft.rule or "", _RULE_CHARS), "existing": excerpt(match.rule.text, _RULE_CHARS)}
        for c, match in pairs
    ]
    judged = {candidate.id: candidate for candidate in ready}
    for (candidate, match), verdict in zip(pairs, model.answers(JUDGE, items), strict=True):
        if verdict and verdict.relation not in ("unrelated", match.relation):
            changed = replace(match, relation=Relation(verdict.relation), certain=False, model=model.label)
            judged[candidate.id] = _with_match(judged[candidate.id], changed)
    _save(model, [(candidate, judged[candidate.id]) for candidate in ready])


def _ready(model: Model, project: Project) -> list[Candidate]:
    """Those that a person is about to see, leaving out approved rules that have come back."""
    with model.db.read() as connection:
        ready = candidates.in_states(connection, project.id, [State.READY])
    return best_first((candidate for candidate in ready if not candidate.rule_id), model.now)[:_BEST]


def _examples(evidence: Sequence[Observation], limit: int) -> Item:
    """The oldest distinct ones, so that one more occurrence of a common lesson needs no new call."""
    distinct = {repr(example): example for example in (describe(o, limit) for o in evidence)}
    return {"examples": list(distinct.values())[:_EXAMPLES]}


def _worded(
    candidate: Candidate, answer: Wording, evidence: Sequence[Observation], label: str
) -> Candidate | None:
    title, rule = one_line(answer.title).rstrip("."), one_line(answer.rule or "")
    if not is_fit(title, rule, evidence, candidate.draft.rule):
        return None
    draft = replace(candidate.draft, title=title, rule=rule, rule_type=answer.rule_type, model=label)
    return replace(candidate, draft=draft)


def _compared(candidate: Candidate, index: RuleIndex) -> Candidate:
    """The new words may meet rules that the old did not. No warning about the old words is lost."""
    for match in index.matches(candidate.draft.rule or "", candidate.draft.title):
        if match.relation is not Relation.RELATED:
            candidate = _with_match(candidate, replace(match, certain=False))
    return candidate


def _worth_judging(candidate: Candidate, words: list[tuple[KnownRule, frozenset[str]]]) -> list[Match]:
    """Its matches short of a conflict, and the nearest other rules."""
    own, matched = subject_of(candidate.draft.rule or ""), {match.rule for match in candidate.matches}
    scored = ((overlap(own, theirs), rule) for rule, theirs in words)
    nearest = heapq.nlargest(_NEAREST_RULES, scored, key=lambda pair: pair[0])
    return [match for match in candidate.matches if match.relation is not Relation.CONFLICT] + [
        Match(rule, Relation.RELATED, score) for score, rule in nearest if score and rule not in matched
    ]


def _with_match(candidate: Candidate, new: Match) -> Candidate:
    """A conflict is never replaced: calling it a duplicate would hide it."""
    if any(match.rule == new.rule for match in candidate.matching(Relation.CONFLICT)):
        return candidate
    return replace(candidate, matches=(*(m for m in candidate.matches if m.rule != new.rule), new))


def _save(model: Model, changes: Sequence[tuple[Candidate, Candidate]]) -> None:
    """Only what nobody has decided while the model was answering."""
    with model.db.write() as connection:
        current = candidates.by_id(connection, (old.id for old, _ in changes))
        candidates.save(
            connection, (new for old, new in changes if current.get(old.id) == old != new), model.now
        )
