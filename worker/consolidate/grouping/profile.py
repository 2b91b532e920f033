"""What grouping knows about an observation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from engrain.core.markdown import without_code
from engrain.core.model import Observation
from engrain.worker.compare.clauses import LONGEST, read
from engrain.worker.compare.sides import NO_SIDES, Sides, opposed
from engrain.worker.compare.thesaurus import LIGHT, thesaurus
from engrain.worker.compare.tokens import Token, tokens, weigh
from engrain.worker.compare.vectors import Vector, whole
from engrain.worker.consolidate.grouping.signature import Failure, masked, read_failure

# How much each field counts, the text of a note being 1.
ERROR, FIX, COMMAND, DETAIL = 0.8, 1.0, 0.25, 0.4
MOST_TERMS = 32


@dataclass(slots=True)
class Profile:
    terms: Vector
    sides: Sides = NO_SIDES
    length: int = 0  # Of the text, in words.
    wording: tuple[str, ...] = ()  # Its telling terms and its numbers, in order.
    names: tuple[str, ...] = ()  # The tools, files, identifiers and numbers that it is about.
    signature: str = ""
    culprit: str = ""
    lacks_command: bool = False
    remedy: tuple[str, ...] = ()  # What the fix did, unless it was aimed at this culprit alone.


def profile(alike: Sequence[Observation]) -> Profile:
    """The profile of a few observations that have the same text and the same signature."""
    first, found = alike[0], Profile({})
    terms: dict[str, float] = {}
    if first.text:
        said = read(first.text)
        terms, found.sides = said.terms, said.sides
        found.length = sum(bool(t.term or t.stem) for t in said.tokens)
        found.wording = tuple([t.number or t.term for t in said.tokens if t.number or t.weight > LIGHT])
        found.names = _subjects(said.tokens)
    failure = read_failure(first.error, first.command)
    if failure.signature:
        fixes = [_fix(o) for o in alike if o.resolution]
        found.signature, found.culprit = failure.signature, failure.culprit
        found.lacks_command, found.remedy = failure.lacks_command, _remedy(failure, fixes)
        _add(terms, [f"{failure.culprit} {failure.message}"], ERROR)
        _add(terms, [masked(o.command[:LONGEST]) for o in alike], COMMAND)
        _add(terms, fixes, FIX)
    else:
        # A listing's keywords are those of any code in that language.
        details = [f"{without_code(o.resolution)} {o.command}" for o in alike if o.resolution or o.command]
        _add(terms, [masked(detail[:LONGEST]) for detail in details], DETAIL)
    if len(terms) > MOST_TERMS:
        terms = dict(sorted(terms.items(), key=lambda item: -item[1])[:MOST_TERMS])
    found.terms = whole(terms)
    return found


def incompatible(a: Profile, b: Profile) -> bool:
    """Whether they are different lessons, however alike they read."""
    if a.culprit and b.culprit and a.culprit != b.culprit:
        return len(set(a.remedy) & set(b.remedy)) <= 0.6 * min(len(a.remedy), len(b.remedy))
    return opposed(a.sides, b.sides) or _fill_one_blank(a, b)


def _fill_one_blank(a: Profile, b: Profile) -> bool:
    """Whether they are one wording with other names in it, or one order with another object."""
    if len(a.wording) != len(b.wording) or (a.signature and a.signature == b.signature):
        return False
    if a.sides.avoided and a.sides.avoided == b.sides.avoided and a.sides.wanted[:1] == b.sides.wanted[:1]:
        return False  # The same choice, made in two places.
    swapped = [
        (x, y) for x, y in zip(a.wording, b.wording, strict=True) if x not in b.wording and y not in a.wording
    ]
    if 2 * len(swapped) > len(a.wording) + 1:
        return False
    are_orders = a.sides.is_order and b.sides.is_order and len(swapped) == 1
    return any(are_orders or x in a.names or y in b.names for x, y in swapped)


def _fix(observation: Observation) -> str:
    """What the resolution adds to the failed command's arguments, with each path cut to its last part."""
    tried = set(observation.command[:LONGEST].split()[1:])
    added = [word for word in observation.resolution[:LONGEST].split() if word not in tried]
    return masked(
        " ".join(word.rpartition("/")[2] if "=" not in word else word.partition("=")[0] for word in added)
    )


def _remedy(failure: Failure, fixes: Sequence[str]) -> tuple[str, ...]:
    is_its_own = failure.lacks_command or failure.is_refusal
    if not failure.culprit or is_its_own or any(failure.culprit in fix.lower() for fix in fixes):
        return ()
    return tuple({token.term: 0 for fix in fixes for token in tokens(fix) if token.weight > LIGHT})


def _add(terms: dict[str, float], texts: Sequence[str], share: float) -> None:
    """Add the terms of several tellings of one field. Those in only some of them count for less."""
    totals: dict[str, float] = {}
    for text in texts:
        for term, weight in weigh(tokens(text)).items():
            totals[term] = totals.get(term, 0) + weight * share / len(texts)
    for term, weight in totals.items():
        terms[term] = (terms[term] ** 2 + weight**2) ** 0.5 if term in terms else weight


def _subjects(found: list[Token]) -> tuple[str, ...]:
    """Names, but not a tool that only qualifies the next word, as in "the global npm cache"."""
    tools = thesaurus().tools
    return tuple(
        token.number or token.term
        for token, following in pairwise(found)
        if token.number or (token.is_name and not (token.term in tools and following.term))
    )
