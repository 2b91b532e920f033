"""Signs that two sentences may be opposed, from a plain conflict down to a faint doubt."""

from itertools import groupby
from typing import NamedTuple

from engrain.worker.compare.sentence import RuleSentence, alone, telling
from engrain.worker.compare.sides import rival_choices, turned_round
from engrain.worker.compare.thesaurus import LIGHT, thesaurus

_OPPOSITE_WORDS = (("up", "down"), ("on", "off"), ("before", "after"), ("above", "below"), ("over", "under"))


class Dispute(NamedTuple):
    """The words on which two sentences part. Whether that matters depends on the words around them."""

    ours: set[str]
    theirs: set[str]
    ban: frozenset[str] = frozenset()  # All of what one forbids, if the other names any of it.


def dispute(a: RuleSentence, b: RuleSentence) -> Dispute | None:
    ban = _taken_up(a, b) | _taken_up(b, a)
    refused = ban & a.own.keys() & b.own.keys()
    rivals = rival_choices(a.sides, b.sides)
    if refused or rivals:
        return Dispute(
            refused | {one for one, _ in rivals}, refused | {other for _, other in rivals}, frozenset(ban)
        )
    ours, theirs = a.numbers - b.numbers, b.numbers - a.numbers
    if ours and theirs and not _count_other_things(a, b) and not _other_subjects(a, b):
        return Dispute(set(ours), set(theirs))
    return Dispute(set(), set()) if turned_round(a.sides, b.sides) else None


def ruled_out(a: RuleSentence, b: RuleSentence) -> set[str]:
    """What `a` is against where `b` applies: "only in tests" rules a thing out of production."""
    if a.says("only") and alone(a.sides.scope, b) and alone(b.sides.scope, a):
        return telling((*a.against, *a.sides.wanted))
    return telling(a.against)


def _taken_up(a: RuleSentence, b: RuleSentence) -> set[str]:
    """Of the things that `a` is against, the one that `b` names most fully without being against it."""
    phrases = [set(phrase) for phrase in (*a.sides.avoided, a.sides.denied) if a.against & set(phrase)]
    phrases.append(ruled_out(a, b).difference(*phrases))
    agreed = ruled_out(b, a).union(b.against, b.sides.conditional)
    bans = (telling(phrase) or phrase for phrase in phrases)
    named = (ban for ban in bans if (hit := ban & b.own.keys()) and not hit & agreed)
    return min(named, key=lambda ban: len(alone(ban, b)), default=set())


def _count_other_things(a: RuleSentence, b: RuleSentence) -> bool:
    """As in "40 lines" and "100 characters", but not "30 seconds" and "5 minutes"."""
    ours, theirs, rivals = a.units(), b.units(), thesaurus().rivals
    return bool(ours and theirs) and all(theirs.isdisjoint({unit, *rivals.get(unit, ())}) for unit in ours)


def _other_subjects(a: RuleSentence, b: RuleSentence) -> bool:
    """Whether they are statements about different things: "the API is on 8000", "Redis is on 6379"."""
    return all(not x.instructs and alone(list(x.own)[:1], y) for x, y in ((a, b), (b, a)))


def may_disagree(a: RuleSentence, b: RuleSentence) -> bool:
    """Any sign of opposition. It errs towards yes, since a conflict must never pass as a duplicate."""
    if dispute(a, b) or (a.numbers - b.numbers and b.numbers - a.numbers) or _one_thing_swapped(a, b):
        return True
    return any(_lone_limit(x, y) or _opposite_words(x, y) for x, y in ((a, b), (b, a)))


def _lone_limit(a: RuleSentence, b: RuleSentence) -> bool:
    """Whether `a` allows only in one place, or on one condition, what `b` may want without it."""
    if a.sides.conditional:
        return b.own.keys().isdisjoint(a.sides.wanted) and b.against.isdisjoint(a.sides.conditional)
    return a.says("only") and bool(alone(a.sides.scope, b)) and b.against.isdisjoint(a.sides.wanted)


def _opposite_words(a: RuleSentence, b: RuleSentence) -> bool:
    return any(a.says(x) and b.says(y) and not (a.says(y) or b.says(x)) for x, y in _OPPOSITE_WORDS) and not (
        alone(a.own, b) and alone(b.own, a)
    )


def _one_thing_swapped(a: RuleSentence, b: RuleSentence) -> bool:
    """Whether they are the same words in the same order but for one."""
    ours, theirs = alone(a.own, b), alone(b.own, a)
    if a.own.keys().isdisjoint(b.own):
        return False
    if any(x.says("only") and not x.against and ruled_out(x, y) & y.against for x, y in ((a, b), (b, a))):
        return False  # "Not in production" and "only in tests" differ in a word, and agree.
    if len(a.own) > 2 and list(a.own)[:-1] == list(b.own)[:-1] and alone(a.own, b, 0) and alone(b.own, a, 0):
        return True  # Even a slight last word can be the point: "set the log level to warning".
    return (
        bool(ours and theirs)
        and len(a.clauses) == len(b.clauses)
        and _with_gaps(a, ours) == _with_gaps(b, theirs)
    )


def _with_gaps(sentence: RuleSentence, gaps: set[str]) -> list[str]:
    weight = thesaurus().weight
    return [term for term, _ in groupby("" if t in gaps else t for t in sentence.own if weight(t) > LIGHT)]
