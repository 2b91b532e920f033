"""Whether two claims conflict, say the same, or neither."""

import math
from collections.abc import Collection
from itertools import groupby, pairwise

from engrain.core.model import Relation
from engrain.worker.consolidate.claim import Claim
from engrain.worker.consolidate.stance import Phrase, contradicted, denies, reverses, rival_choices
from engrain.worker.consolidate.thesaurus import COMMON, LIGHT, thesaurus

SAME = 1.45  # The agreement at which two claims that do not disagree are duplicates.
NEAR = 0.25

_IDLE_VERBS = frozenset(
    ["run", "add", "write", "call", "make", "keep", "leav", "new", "direct", "creat", "code", "file"]
)
_OPPOSITE_WORDS = (("up", "down"), ("on", "off"), ("before", "after"), ("above", "below"), ("over", "under"))
_NAMES_A_VALUE = frozenset(["use", "with", "in", "as", "to", "is", "are", ":"])


def judge(a: Claim, b: Claim) -> tuple[Relation | None, float]:
    """The relation, if there is any, and the cosine of the two."""
    parts = {term: a.terms[term] * b.terms[term] for term in a.terms.keys() & b.terms.keys()}
    scale = math.hypot(*a.terms.values()) * math.hypot(*b.terms.values()) or 1
    cosine = sum(parts.values()) / scale
    if _conflict(a, b):
        return Relation.CONFLICT, cosine
    if cosine >= NEAR and _agreement(a, b, cosine) >= SAME and not may_disagree(a, b):
        return Relation.DUPLICATE, cosine
    return (Relation.RELATED if cosine >= NEAR else None), cosine


def _agreement(a: Claim, b: Claim, cosine: float) -> float:
    """The evidence for a duplicate. The factors are rounded from a logistic regression."""
    shared = a.own.keys() & b.own.keys()
    if any(a.stance.avoids(term) and b.stance.avoids(term) for term in shared - _IDLE_VERBS):
        bonus = 0.7
    else:
        bonus = -0.5 if differ_in_a_name(a, b) else 0
    if _one_thing_swapped(a, b):
        return 0
    return cosine + 0.27 * min(len(shared), 4) + 0.9 * min(_covered(a, b), _covered(b, a)) + bonus


def _covered(a: Claim, b: Claim) -> float:
    """The share of what `a` says that `b` has too."""
    telling = sum(weight for term, weight in a.own.items() if thesaurus().weight(term) > LIGHT)
    return 1 - sum(a.own[term] for term in _alone(a.own, b)) / (telling or 1)


def _one_thing_swapped(a: Claim, b: Claim) -> bool:
    """The same words in the same order, but for one thing in the same place: another rule on one pattern."""
    ours, theirs = _alone(a.own, b), _alone(b.own, a)
    if not (ours and theirs):
        return False
    return _with_gaps(a, ours) == _with_gaps(b, theirs)


def _with_gaps(claim: Claim, gaps: set[str]) -> list[str]:
    weight = thesaurus().weight
    return [term for term, _ in groupby("" if t in gaps else t for t in claim.own if weight(t) > LIGHT)]


def may_disagree(a: Claim, b: Claim) -> bool:
    """Any sign of opposition. It errs towards yes, since a conflict must never pass as a duplicate."""
    return bool(
        _conflict(a, b)
        or rival_choices(a.stance, b.stance)
        or _lone_negation(a, b)
        or _lone_negation(b, a)
        or (a.numbers - b.numbers and b.numbers - a.numbers)
        or _opposite_words(a, b)
        or any(one.says("only") and _alone(one.stance.scope, other) for one, other in ((a, b), (b, a)))
    )


def _lone_negation(a: Claim, b: Claim) -> bool:
    """Whether `b` speaks well, or at least not ill, of what `a` is against."""
    agree = not set(a.stance.wanted).isdisjoint(b.stance.wanted)
    for phrase in filter(None, (*a.stance.avoided, a.stance.denied)):
        telling = set(phrase) - _IDLE_VERBS
        if phrase[0] in b.own and not any(b.stance.avoids(t) or t in b.stance.denied for t in telling):
            if not (agree and _alone(telling, b)):  # "A, not some other kind of A" agrees with "A".
                return True
    return False


def _opposite_words(a: Claim, b: Claim) -> bool:
    return (
        a.own.keys() == b.own.keys()
        and not (a.stance.sequence and a.stance.sequence == b.stance.sequence)
        and any(
            one.says(x) and other.says(y) and not (one.says(y) or other.says(x))
            for one, other in ((a, b), (b, a))
            for x, y in _OPPOSITE_WORDS
        )
    )


def differ_in_a_name(a: Claim, b: Claim) -> bool:
    return not (_alone(a.own, b).isdisjoint(a.proper) or _alone(b.own, a).isdisjoint(b.proper))


def _alone(terms: Collection[str], other: Claim, above: float = LIGHT) -> set[str]:
    """Those of the terms that `other` neither has nor suggests."""
    known = thesaurus()
    return {
        term
        for term in terms
        if known.weight(term) > above
        and term not in other.terms
        and other.own.keys().isdisjoint(known.broader.get(term, ()))
    }


def _conflict(a: Claim, b: Claim) -> bool:
    return (
        _forbids(a, b)
        or _forbids(b, a)
        or any(_rivals_compete(a, one, b, other) for one, other in rival_choices(a.stance, b.stance))
        or _numbers_differ(a, b)
        or _values_differ(a, b)
        or reverses(a.stance, b.stance)
        or denies(a.stance, b.stance)
        or denies(b.stance, a.stance)
    )


def _forbids(a: Claim, b: Claim) -> bool:
    """Whether `b` asks for all of something that `a` avoids, in a scope that they may share."""
    if not a.stance.avoided:
        return False
    if contradicted(a.stance, b.stance) and contradicted(b.stance, a.stance):
        return True
    if _alone(a.stance.scope, b) and _alone(b.stance.scope, a):
        return False
    return any(_asks_for(b, phrase, a) for phrase in a.stance.avoided)


def _asks_for(claim: Claim, phrase: Phrase, objector: Claim) -> bool:
    known, stance = thesaurus(), claim.stance
    head = phrase[0]
    if head not in stance.wanted + stance.scope or any(map(stance.avoids, set(phrase) - _IDLE_VERBS)):
        return False
    if any(term not in claim.terms for term in phrase if term not in _IDLE_VERBS):
        return False
    if head not in stance.wanted and not (
        stance.wanted and set(stance.wanted) - _IDLE_VERBS <= objector.terms.keys()
    ):
        return False
    if _alone(objector.stance.scope, claim) and _alone(claim.subject(head), objector):
        return False
    if sum(map(known.weight, phrase)) > 0.9:
        return True
    # A common word, such as "commit", must be the very thing asked for.
    return (
        head in stance.wanted
        and (stance.wanted[0] == head or not _alone(stance.wanted, objector))
        and not _alone(stance.wanted, objector, COMMON)
    )


def _rivals_compete(a: Claim, one: str, b: Claim, other: str) -> bool:
    """Whether the two rivals are chosen for the same job."""
    known = thesaurus()
    job = known.broader.get(one, set()) & known.broader.get(other, set())
    ours, theirs = a.subject(one) - job, b.subject(other) - job
    if _alone(ours, b, COMMON) and _alone(theirs, a, COMMON):
        return False
    shared = ours - _alone(ours, b) or theirs - _alone(theirs, a)
    if not job:  # Plain opposites, such as public and private, can be said of anything.
        return bool(shared) and not (_alone(ours, b) and _alone(theirs, a))
    return bool(shared or not ours or not theirs or (job & a.own.keys() and job & b.own.keys())) and not (
        _alone(a.stance.scope, b) - {one} and _alone(b.stance.scope, a) - {other}
    )


def _numbers_differ(a: Claim, b: Claim) -> bool:
    if not (a.numbers and b.numbers and a.numbers.isdisjoint(b.numbers)):
        return False
    ours, theirs = _counted(a), _counted(b)
    matched = ours - _alone(ours, b, 0) | theirs - _alone(theirs, a, 0)
    return sum(map(thesaurus().weight, matched)) > 0.9 and not (_alone(ours, b) and _alone(theirs, a))


def _counted(claim: Claim) -> set[str]:
    """The terms in the clauses that hold a number."""
    return {t.term for clause in claim.clauses if any(t.number for t in clause) for t in clause if t.term}


def _values_differ(a: Claim, b: Claim) -> bool:
    """Two names that we do not know, given for the same thing: "Log with Foo" against "Logging: Bar"."""
    if (
        not (a.proper and b.proper)
        or a.stance.avoided
        or b.stance.avoided
        or a.stance.sequence
        or b.stance.sequence
    ):
        return False
    ours, theirs = _alone(a.own, b), _alone(b.own, a)
    if not (ours and theirs and ours <= a.proper and theirs <= b.proper):
        return False
    shared = a.own.keys() & b.own.keys()
    return (
        sum(a.own[t] for t in shared if a.own[t] > LIGHT) > 0.5
        and _is_value(a, ours)
        and _is_value(b, theirs)
    )


def _is_value(claim: Claim, terms: set[str]) -> bool:
    return any(
        token.term in terms and before.word in _NAMES_A_VALUE
        for clause in claim.clauses
        for before, token in pairwise(clause)
    )
