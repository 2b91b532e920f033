"""Whether two claims conflict, say the same, or neither."""

import math
from itertools import groupby

from engrain.core.model import Relation
from engrain.worker.consolidate.claim import IDLE_VERBS, Claim, alone
from engrain.worker.consolidate.conflicts import conflict
from engrain.worker.consolidate.stance import rival_choices
from engrain.worker.consolidate.thesaurus import LIGHT, thesaurus

NEAR = 0.2  # The cosine from which a rule is worth showing.
SAME = 1.25  # The agreement from which claims that show no sign of opposition are duplicates.

_OPPOSITE_WORDS = (("up", "down"), ("on", "off"), ("before", "after"), ("above", "below"), ("over", "under"))


def judge(a: Claim, b: Claim) -> tuple[Relation | None, float]:
    """The relation, if there is any, and the cosine of the two."""
    shared = sum([a.terms[term] * b.terms[term] for term in a.terms.keys() & b.terms.keys()])
    cosine = shared / (math.hypot(*a.terms.values()) * math.hypot(*b.terms.values()) or 1)
    if conflict(a, b):
        return Relation.CONFLICT, cosine
    if cosine < NEAR:
        return None, cosine
    same = _agreement(a, b, cosine) >= SAME and not may_disagree(a, b)
    return Relation.DUPLICATE if same else Relation.RELATED, cosine


def _agreement(a: Claim, b: Claim, cosine: float) -> float:
    """The evidence for a duplicate. The factors are rounded from a logistic regression."""
    shared = sum([min(a.own[term] * 2, 1) for term in a.own.keys() & b.own.keys()]) + bool(
        a.numbers & b.numbers
    )
    evidence = cosine + 0.27 * min(shared, 4) + 0.9 * min(_covered(a, b), _covered(b, a))
    if _shares_prohibition(a, b) or _shares_prohibition(b, a):
        return evidence + 0.6
    if differ_in_a_name(a, b) or _misses_the_point(a, b) or _misses_the_point(b, a):
        return evidence - 0.7
    return evidence


def _covered(a: Claim, b: Claim) -> float:
    """The share of what `a` says that `b` has too."""
    telling = sum([weight for term, weight in a.own.items() if thesaurus().weight(term) > LIGHT])
    return 1 - sum([a.own[term] for term in alone(a.own, b)]) / (telling or 1)


def _shares_prohibition(a: Claim, b: Claim) -> bool:
    return any(
        b.stance.avoids(phrase[0]) and not alone(phrase, b)
        for phrase in a.stance.avoided
        if phrase[0] not in IDLE_VERBS
    )


def _misses_the_point(a: Claim, b: Claim) -> bool:
    """Whether `a` only forbids something, or says what something is, and `b` does not mention that."""
    if a.stance.avoided:
        return not a.stance.wanted and all(alone(phrase, b) for phrase in a.stance.avoided)
    said = [value for link, _, value in a.settings() if link in ("is", "are", "be")]
    return bool(said) and all(alone(value, b) == value for value in said)


def differ_in_a_name(a: Claim, b: Claim) -> bool:
    return not (a.proper <= b.terms.keys() or b.proper <= a.terms.keys())


def may_disagree(a: Claim, b: Claim) -> bool:
    """Any sign of opposition. It errs towards yes, since a conflict must never pass as a duplicate."""
    return bool(
        any(_lone_negation(x, y) or _lone_limit(x, y) or _opposite_words(x, y) for x, y in ((a, b), (b, a)))
        or rival_choices(a.stance, b.stance)
        or (a.numbers - b.numbers and b.numbers - a.numbers)
        or _one_thing_swapped(a, b)
        or conflict(a, b)
    )


def _lone_negation(a: Claim, b: Claim) -> bool:
    """Whether `b` mentions something that `a` is against, without being against it."""
    conditional = () if b.own.keys() & set(a.stance.wanted) else a.stance.conditional
    against = [
        term for phrase in (*b.stance.avoided, b.stance.denied, b.stance.conditional) for term in phrase
    ]
    for phrase in filter(None, (*a.stance.avoided, a.stance.denied, conditional)):
        telling = set(phrase) - IDLE_VERBS or set(phrase)
        mentioned = phrase[0] in b.own or len(telling & b.own.keys()) * 2 > len(telling)
        if mentioned and telling.isdisjoint(against):
            return True
    return False


def _lone_limit(a: Claim, b: Claim) -> bool:
    """Whether `a` allows only in one place what `b` may want in another."""
    return a.says("only") and bool(alone(a.stance.scope, b))


def _opposite_words(a: Claim, b: Claim) -> bool:
    if a.stance.sequence and a.stance.sequence == b.stance.sequence:
        return False
    return any(a.says(x) and b.says(y) and not (a.says(y) or b.says(x)) for x, y in _OPPOSITE_WORDS) and not (
        alone(a.own, b) and alone(b.own, a)
    )


def _one_thing_swapped(a: Claim, b: Claim) -> bool:
    """Each gives its own value for one thing, or they are the same words in the same order but for one."""
    ours, theirs = alone(a.own, b), alone(b.own, a)
    if a.own.keys().isdisjoint(b.own):
        return False
    if len(a.own) > 2 and list(a.own)[:-1] == list(b.own)[:-1] and alone(a.own, b, 0) and alone(b.own, a, 0):
        return True  # Even a slight last word can be the point: "set the log level to warning".
    if any(
        subject & their_subject
        and not (alone(subject, b) and alone(their_subject, a))
        and value & ours
        and their_value & theirs
        for _, subject, value in a.settings()
        for _, their_subject, their_value in b.settings()
    ):
        return True
    return (
        bool(ours and theirs)
        and len(a.clauses) == len(b.clauses)
        and _with_gaps(a, ours) == _with_gaps(b, theirs)
    )


def _with_gaps(claim: Claim, gaps: set[str]) -> list[str]:
    weight = thesaurus().weight
    return [term for term, _ in groupby("" if t in gaps else t for t in claim.own if weight(t) > LIGHT)]
