"""Whether two sentences conflict, say the same, or neither. benchmarks/fit_judge.py fits the weights."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from engrain.core.model import Relation
from engrain.worker.compare.doubts import may_both_hold
from engrain.worker.compare.opposition import Dispute, dispute, may_disagree, ruled_out
from engrain.worker.compare.sentence import RuleSentence, alone, telling, weight_of
from engrain.worker.compare.vectors import cosine

FAINT = 0.08  # Below this cosine, even rivals are named for different ends.
NEAR = 0.2  # The cosine from which a rule is worth showing.
TELLING = 0.9  # Terms that weigh more than this together are not shared by chance.
LIKELY_DUPLICATE, LIKELY_CONFLICT = 0.35, 0.45
OUTRIGHT, OUTRIGHT_UNORDERED = 0.72, 0.85  # The latter where neither sentence gives an order.
REWORDED = 6  # So many terms may differ between two wordings of a short rule.
SAME_MATTER = 0.5  # The cosine below which a word that one bans may mean something else in the other.


class PairClues(NamedTuple):
    base: float = 0
    cosine: float = 0
    same_ban: float = 0  # The share of something that one forbids which the other forbids too.
    same_wish: float = 0  # The share of what each asks for that the other mentions.
    same_words: float = 0  # The weight of those that both have written.
    same_opening: float = 0  # Likewise of their first clauses.
    same_ending: float = 0  # Of their first clauses, where the point tends to be.
    unshared: float = 0  # How much more one of them says.
    prose: float = 0  # How long one that gives no order runs on.
    # The rest concern a dispute.
    mere_mention: float = 0  # What one forbids, the other names without giving an order.
    partial: float = 0  # It names only a part of that: "never commit secrets", "sign each commit".
    common: float = 0  # And by a common word.
    groundless: float = 0  # Nothing said around it is shared.
    elsewhere: float = 0  # How much said around it is not.
    other_names: float = 0  # Each has its own name beside it: "tabs in Makefiles", "spaces in YAML".


DUPLICATE = PairClues(
    base=-7.3,
    cosine=3.1,
    same_ban=3.4,
    same_wish=2.0,
    same_words=3.6,
    same_opening=0.8,
    same_ending=1.3,
    unshared=-1.0,
)
CONFLICT = PairClues(
    base=1.6,
    same_words=1.3,
    same_opening=2.0,
    same_ending=-1.1,
    unshared=-1.6,
    prose=-2.0,
    mere_mention=-0.9,
    partial=-1.8,
    common=-1.0,
    groundless=-0.9,
    elsewhere=-1.5,
    other_names=-2.3,
)


def judge(a: RuleSentence, b: RuleSentence) -> tuple[Relation | None, float]:
    """The relation, if there is any, and the cosine of the two."""
    similarity = cosine(a.terms, b.terms)
    disputed = dispute(a, b) if similarity >= FAINT else None
    if similarity < NEAR and not disputed:
        return None, similarity
    seen = clues(a, b, disputed)
    opposed, same = chance(CONFLICT, seen) if disputed else 0, chance(DUPLICATE, seen)
    if same >= max(LIKELY_DUPLICATE, opposed) and may_repeat(a, b):
        return Relation.DUPLICATE, similarity
    if opposed >= LIKELY_CONFLICT:
        return Relation.CONFLICT, similarity
    return Relation.RELATED if similarity >= NEAR else None, similarity


def is_outright(a: RuleSentence, b: RuleSentence) -> bool:
    """Whether a likely conflict leaves no doubt, so that a rule may be refused for it."""
    disputed = dispute(a, b)
    if not disputed or cosine(a.terms, b.terms) < (SAME_MATTER if disputed.ours == disputed.theirs else NEAR):
        return False
    if may_both_hold(a, b, disputed):
        return False
    seen = clues(a, b, disputed)
    least = OUTRIGHT if a.instructs or b.instructs else OUTRIGHT_UNORDERED
    return chance(CONFLICT, seen) >= least and seen.unshared < 0.5 and not seen.other_names


def may_repeat(a: RuleSentence, b: RuleSentence) -> bool:
    """A conflict must never pass as a duplicate, so any doubt about sides rules one out."""
    return cosine(a.terms, b.terms) >= NEAR and not may_disagree(a, b) and not _mostly_differ(a, b)


def _mostly_differ(a: RuleSentence, b: RuleSentence) -> bool:
    """Long sentences that share a path or a few names are on one subject, and need not say one thing."""
    return not telling(a.against & b.against) and len(alone(a.own, b)) + len(alone(b.own, a)) > REWORDED


def chance(weights: PairClues, seen: PairClues) -> float:
    return (1 + math.tanh(sum([weight * clue for weight, clue in zip(weights, seen, strict=True)]) / 2)) / 2


def clues(a: RuleSentence, b: RuleSentence, disputed: Dispute | None) -> PairClues:
    both, openings = ((a, b), (b, a)), ((_opening(a), b), (_opening(b), a))
    seen = PairClues(
        base=1,
        cosine=cosine(a.terms, b.terms),
        same_words=math.log1p(weight_of(telling(a.own.keys() & b.own.keys()))),
        same_ban=max(_same_ban(x, y) for x, y in both),
        same_wish=min(_covered(x.sides.wanted or x.against, y) for x, y in both),
        same_opening=min(_covered(opening, other) for opening, other in openings),
        same_ending=sum(_covered(opening[-1:], other) for opening, other in openings) / 2,
        unshared=_excess(max(len(alone(x.own, y)) for x, y in both), usual=4),
        prose=max(0 if x.instructs else _excess(len(x.wording.split()), usual=6) for x in (a, b)),
    )
    if not disputed:
        return seen
    ours, theirs = _around(a, disputed.ours), _around(b, disputed.theirs)
    ours_alone, theirs_alone = alone(ours, b), alone(theirs, a)
    return seen._replace(
        mere_mention=any(disputed.ours & x.against and not y.instructs for x, y in both),
        partial=bool(alone(disputed.ban, a) or alone(disputed.ban, b)),
        common=bool(disputed.ban) and weight_of(disputed.ours) < TELLING,
        groundless=bool(ours or theirs) and (ours, theirs) == (ours_alone, theirs_alone),
        elsewhere=math.log1p(max(sum(a.own[t] for t in ours_alone), sum(b.own[t] for t in theirs_alone))),
        other_names=bool(ours_alone & a.proper and theirs_alone & b.proper),
    )


def _excess(count: int, usual: int) -> float:
    return math.log(max(count / usual, 1))


def _covered(terms: Iterable[str], other: RuleSentence) -> float:
    """The share of the terms, by weight, that `other` has or suggests."""
    counted = telling(terms)
    return 1 - weight_of(alone(counted, other)) / weight_of(counted) if counted else 0


def _opening(sentence: RuleSentence) -> list[str]:
    terms = [token.term for clause in sentence.clauses[:1] for token in clause if token.term]
    kept = telling(terms)
    return [term for term in terms if term in kept]


def _same_ban(a: RuleSentence, b: RuleSentence) -> float:
    bans = (telling(phrase) & a.against for phrase in a.sides.avoided)
    return max((len(ban & ruled_out(b, a)) / len(ban) for ban in bans if ban), default=0)


def _around(sentence: RuleSentence, disputed: set[str]) -> set[str]:
    """What else is said in the clauses that hold the disputed terms or numbers."""
    holding = [c for c in sentence.clauses if any(t.term in disputed or t.number in disputed for t in c)]
    said = telling(token.term for clause in holding or sentence.clauses for token in clause if token.term)
    return said - disputed - sentence.units()
