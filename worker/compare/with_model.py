"""A model's verdict on which new rules repeat or contradict those that stand. No pair is judged twice."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from engrain.core.model import KnownRule, Match, Relation
from engrain.core.terms import Terms
from engrain.core.text import digest
from engrain.db import answers
from engrain.worker.compare.index import RuleIndex
from engrain.worker.model.asking import Model, fitting
from engrain.worker.model.calls import TooLongError, estimated_tokens
from engrain.worker.model.questions import Answer, Question, excerpt, quoted

_LONGEST_RULE = 500
_MOST_NEW = 50  # In one request.
_NEAREST = 15
_LABEL = "K1000 "  # The longest that a line's label gets.

# For one new rule, by the mark of each standing rule that it was judged against: the relation, or "".
_Verdicts = dict[str, str]


class _Pair(Answer):
    new: str
    standing: str
    relation: Literal["duplicate", "conflict"]


class _Pairs(Answer):
    pairs: list[_Pair]


_QUESTION = Question(
    """
A project gives its coding agents rules. Compare each new rule (N1, N2, ...) with every standing rule
(K1, K2, ...), by what they mean and not by the words that they share. A standing rule is a piece of an
instruction file, so it may be terse: a fact, a setting or a command says how things are done there.

- duplicate: the standing rule already tells an agent what the new one does, so adding it changes nothing.
- conflict: an agent could not follow both in the same situation. One forbids what the other asks for, or
  they give different answers to one question, such as which tool, value, place, order or style to use.

List only those pairs, by their labels. Most pairs are neither: leave out rules that merely share a subject,
that can both be followed, or that are for different languages, files or situations. Never compare two new
rules or two standing ones.
""",
    _Pairs,
)


def offline_relations(new: Sequence[str], standing: Sequence[KnownRule]) -> list[list[Match]]:
    """For each new rule, its likely duplicates and conflicts, or else the nearest rules."""
    index = RuleIndex(standing)
    return [index.matches(text) for text in new]


def relations(model: Model, new: Sequence[str], standing: Sequence[KnownRule]) -> list[list[Match]]:
    """For each new rule, its duplicates and conflicts, or ModelError. Only the same wording is certain."""
    if inherited := [rule for rule in standing if rule.inherited]:
        judged_own = relations(model, new, [rule for rule in standing if not rule.inherited])
        return [
            own + [match for match in others if match.relation is not Relation.RELATED]
            for own, others in zip(judged_own, offline_relations(new, inherited), strict=True)
        ]
    if not new or not standing:
        return [[] for _ in new]
    guesses = offline_relations(new, standing)
    lines = [quoted(excerpt(text, _LONGEST_RULE)) for text in new]
    shown = {rule: _line(rule) for rule in standing}
    guessed = {line: [shown[m.rule] for m in found] for line, found in zip(lines, guesses, strict=True)}
    verdicts = _verdicts(model, guessed, list(dict.fromkeys(shown.values())))
    marks = {rule: _mark(line) for rule, line in shown.items()}
    results = []
    for text, line, found in zip(new, lines, guesses, strict=True):
        same = {match.rule: match for match in found if match.certain and _same_wording(text, match.rule)}
        judged = (
            Match(rule, Relation(relation), 1.0, model=model.label)
            for rule, mark in marks.items()
            if (relation := verdicts[line].get(mark)) and rule not in same
        )
        results.append([*same.values(), *judged])
    return results


def _verdicts(model: Model, guessed: dict[str, list[str]], standing: list[str]) -> dict[str, _Verdicts]:
    """Ask until each new line has been judged against its near ones, or against all if they are few."""
    keys = {line: model.key(_QUESTION, {"new": line}) for line in guessed}
    with model.db.read() as connection:
        cached = answers.find(connection, keys.values())
    verdicts: dict[str, _Verdicts] = {line: cached.get(key, {}) for line, key in keys.items()}
    room = model.room(_QUESTION)
    few = _tokens(standing) <= room * 2 // 3
    near = dict.fromkeys(guessed, standing) if few else _nearest(guessed, standing)
    marks = {line: _mark(line) for line in standing}

    def unjudged(line: str, others: list[str]) -> list[str]:
        return [other for other in others if marks[other] not in verdicts[line]]

    while owed := {line: others for line in near if (others := unjudged(line, near[line]))}:
        asked, needed = _batch(owed, room)
        wanted = [*dict.fromkeys([*needed, *(other for line in asked for other in unjudged(line, standing))])]
        chosen = set(wanted[: len(fitting([_LABEL + line for line in wanted], room - _tokens(asked)))])
        others = [line for line in standing if line in chosen]
        try:
            found = _ask(model, asked, others)
        except TooLongError:
            return _verdicts(model, guessed, standing)  # The room is smaller now.
        for line in asked:
            verdicts[line] = {marks[other]: found.get((line, other), "") for other in others} | verdicts[line]
        with model.db.write() as connection:
            answers.keep(connection, {keys[line]: verdicts[line] for line in asked})
    return verdicts


def _batch(owed: dict[str, list[str]], room: int) -> tuple[list[str], list[str]]:
    """At least one new line, and as many as fit `room` along with the standing ones that they are owed."""
    asked: list[str] = []
    needed: list[str] = []
    for line in list(owed)[:_MOST_NEW]:
        more = [*dict.fromkeys([*needed, *owed[line]])]
        if asked and _tokens([*asked, line, *more]) > room:
            break
        asked, needed = [*asked, line], more
    return asked, needed


def _ask(model: Model, new: list[str], standing: list[str]) -> dict[tuple[str, str], str]:
    ours = {f"N{number}": line for number, line in enumerate(new, 1)}
    theirs = {f"K{number}": line for number, line in enumerate(standing, 1)}
    material = "\n".join(f"{label} {line}" for label, line in (theirs | ours).items())
    return {
        (ours[pair.new], theirs[pair.standing]): pair.relation
        for pair in model.ask(_QUESTION, material).pairs
        if pair.new in ours and pair.standing in theirs
    }


def _nearest(guessed: dict[str, list[str]], standing: list[str]) -> dict[str, list[str]]:
    """The offline guesses, and the lines that share the rarest terms. Rival tools share a topic."""
    holders = defaultdict(list)
    for line in standing:
        for term in Terms(line).weights:
            holders[term].append(line)
    near = {}
    for line, guesses in guessed.items():
        scores: dict[str, float] = defaultdict(float)
        for term, weight in Terms(line).weights.items():
            for other in holders[term]:
                scores[other] += weight / len(holders[term]) ** 0.5
        near[line] = [*guesses, *sorted(scores, key=scores.__getitem__, reverse=True)[:_NEAREST]]
    return near


def _same_wording(text: str, rule: KnownRule) -> bool:
    """Offline, a like title is certain too. That is a guess, which the model may overrule."""
    return any(match.certain for match in RuleIndex([KnownRule(rule.text)]).matches(text))


def _line(rule: KnownRule) -> str:
    """A heading such as "Never" can turn a rule's meaning, and file patterns limit it."""
    heading = f"{rule.title}: " if rule.title and not rule.id and rule.title not in rule.text else ""
    scope = f"(only in {', '.join(rule.globs)}) " if rule.globs else ""
    return quoted(excerpt(scope + heading + rule.text, _LONGEST_RULE))


def _mark(line: str) -> str:
    return digest(line, 10)


def _tokens(lines: Sequence[str]) -> int:
    return sum(estimated_tokens(_LABEL + line) for line in lines)
