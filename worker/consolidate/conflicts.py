"""The ways in which two claims cannot both be followed."""

from engrain.worker.consolidate.claim import IDLE_VERBS, Claim, alone, telling, weight_of
from engrain.worker.consolidate.stance import Phrase, contradicted, denies, reverses, rival_choices
from engrain.worker.consolidate.thesaurus import COMMON, thesaurus
from engrain.worker.consolidate.words import word_set

TELLING = 0.9  # Terms that weigh more than this together are not shared by chance.

_PLACING = word_set("put puts place placed live lives belong belongs go goes keep kept")


def conflict(a: Claim, b: Claim) -> bool:
    return (
        _forbids(a, b)
        or _forbids(b, a)
        or any(_rivals_compete(a, one, b, other) for one, other in rival_choices(a.stance, b.stance))
        or _numbers_differ(a, b)
        or _settings_differ(a, b)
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
    phrases = [phrase for phrase in a.stance.avoided if phrase[0] in b.own]
    if not phrases or (alone(a.stance.scope, b) and alone(b.stance.scope, a)):
        return False
    return any(_asks_for(b, phrase, a) and not follows(b, a, phrase) for phrase in phrases)


def follows(claim: Claim, objector: Claim, phrase: Phrase | set[str]) -> bool:
    """Whether it asks for what the objector does, and has the phrase only as its setting."""
    wanted, instead = set(claim.stance.wanted), telling(objector.stance.wanted)
    return bool(instead) and instead <= wanted and wanted.isdisjoint(phrase)


def _asks_for(claim: Claim, phrase: Phrase, objector: Claim) -> bool:
    stance, head, key = claim.stance, phrase[0], set(phrase) - IDLE_VERBS
    if any(stance.avoids(term) or term in stance.conditional or term not in claim.terms for term in key):
        return False
    # "Allocate buffers on the heap" asks for the heap, as far as a rule about buffers is concerned.
    in_scope = (
        head in stance.scope
        and stance.wanted
        and len(alone(stance.wanted, objector)) * 2 < len(stance.wanted) + 1
    )
    if head not in stance.wanted and not in_scope:
        return False
    if alone(objector.stance.scope, claim) and alone(claim.subject(head), objector):
        return False
    if weight_of(phrase) > TELLING:
        return True
    # A common word, such as "commit", must be the very thing asked for.
    others = alone(stance.wanted, objector)
    return head in stance.wanted and (
        not others or (stance.wanted[0] == head and not alone(others, objector, COMMON))
    )


def _rivals_compete(a: Claim, one: str, b: Claim, other: str) -> bool:
    """Whether the two rivals are chosen for the same job."""
    broader = thesaurus().broader
    job = broader.get(one, set()) & broader.get(other, set())
    ours, theirs = a.subject(one) - job, b.subject(other) - job
    ours_alone, theirs_alone = alone(ours, b), alone(theirs, a)
    shared = bool(ours - ours_alone or theirs - theirs_alone)
    if not job:  # Plain opposites, such as public and private, can be said of anything.
        return shared and not (ours_alone and theirs_alone)
    if alone(ours, b, COMMON) and alone(theirs, a, COMMON):
        return False
    if alone(a.stance.scope, b) - {one} and alone(b.stance.scope, a) - {other}:
        return False
    if ours_alone and theirs_alone:
        return shared
    return shared or not (ours and theirs)


def _numbers_differ(a: Claim, b: Claim) -> bool:
    if not (a.numbers and b.numbers and a.numbers.isdisjoint(b.numbers)) or count_other_things(a, b):
        return False
    ours, theirs = _counted(a), _counted(b)
    matched = ours - alone(ours, b, 0) | theirs - alone(theirs, a, 0)
    return weight_of(matched) > TELLING and not (alone(ours, b) and alone(theirs, a))


def count_other_things(a: Claim, b: Claim) -> bool:
    """As in "40 lines" and "100 characters", but not "30 seconds" and "5 minutes"."""
    ours, theirs, rivals = a.units(), b.units(), thesaurus().rivals
    return bool(ours and theirs) and all(theirs.isdisjoint({unit, *rivals.get(unit, ())}) for unit in ours)


def _counted(claim: Claim) -> set[str]:
    """The terms in the clauses that hold a number."""
    return {t.term for clause in claim.clauses if any(t.number for t in clause) for t in clause if t.term}


def _settings_differ(a: Claim, b: Claim) -> bool:
    """One thing given two names that we do not know ("Log with Foo", "Logging: Bar"), or two places."""
    if a.stance.avoided or b.stance.avoided or a.stance.sequence or b.stance.sequence:
        return False
    if weight_of(a.own.keys() & b.own.keys()) < COMMON:
        return False
    for link, subject, value in a.settings():
        for their_link, their_subject, their_value in b.settings():
            if not subject & their_subject or alone(subject, b) or alone(their_subject, a):
                continue
            ours, theirs = value - their_value, their_value - value
            if ours and theirs and ours <= a.proper - b.terms.keys() and theirs <= b.proper - a.terms.keys():
                return True
            places = {link, their_link} <= {"in", "under"} and all(any(map(c.says, _PLACING)) for c in (a, b))
            if places and value.isdisjoint(their_value) and subject == their_subject:
                return True
    return False
