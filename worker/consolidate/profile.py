"""What grouping knows about an observation, and what rules out two of them being one lesson."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from engrain.core.model import Observation
from engrain.worker.consolidate.signature import Failure, masked, read_failure
from engrain.worker.consolidate.stance import NO_STANCE, Stance
from engrain.worker.consolidate.statement import LONGEST, read
from engrain.worker.consolidate.terms import Token, tokens, weigh
from engrain.worker.consolidate.thesaurus import COMMON, LIGHT, thesaurus
from engrain.worker.consolidate.vectors import Vector, whole

# How much each field counts, the text of a note being 1.
ERROR, FIX, COMMAND, DETAIL = 0.8, 1.0, 0.25, 0.4
MOST_TERMS = 32


@dataclass(slots=True)
class Profile:
    terms: Vector
    stance: Stance = NO_STANCE
    wording: tuple[str, ...] = ()  # Every word of the text in order, as its term where it has one.
    names: tuple[str, ...] = ()  # The tools, files and identifiers that the text is about.
    signature: str = ""
    culprit: str = ""
    remedy: tuple[str, ...] = ()  # What the fix did, unless it was aimed at this culprit alone.
    from_template: bool = False  # Many others have its wording with another subject.


def profile(alike: Sequence[Observation]) -> Profile:
    """The profile of a few observations that have the same text and the same signature."""
    first, found = alike[0], Profile({})
    terms: dict[str, float] = {}
    if first.text:
        said = read(first.text)
        terms, found.stance = said.terms, said.stance
        found.wording = tuple(token.term or token.word for token in said.tokens if token.term or token.stem)
        found.names = _subjects(said.tokens)
    failure = read_failure(first.error, first.command)
    if failure.signature:
        fixes = [_fix(o) for o in alike if o.resolution]
        found.signature, found.culprit, found.remedy = (
            failure.signature,
            failure.culprit,
            _remedy(failure, fixes),
        )
        _add(terms, [f"{failure.culprit} {failure.message}"], ERROR)
        _add(terms, [masked(o.command[:LONGEST]) for o in alike], COMMAND)
        _add(terms, fixes, FIX)
    else:
        _add(
            terms,
            [masked(f"{o.resolution} {o.command}"[:LONGEST]) for o in alike if o.resolution or o.command],
            DETAIL,
        )
    if len(terms) > MOST_TERMS:
        terms = dict(sorted(terms.items(), key=lambda item: -item[1])[:MOST_TERMS])
    found.terms = whole(terms)
    return found


def _fix(observation: Observation) -> str:
    """The resolution, less the failed command where it is repeated there."""
    command, resolution = observation.command[:LONGEST].strip(), observation.resolution[:LONGEST]
    return masked(resolution.replace(command, " ") if command else resolution)


def _remedy(failure: Failure, fixes: Sequence[str]) -> tuple[str, ...]:
    if not failure.culprit or failure.lacks_command or any(failure.culprit in fix.lower() for fix in fixes):
        return ()
    return tuple(token.term for fix in fixes for token in tokens(fix) if token.weight > COMMON)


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
        token.term
        for token, following in pairwise(found)
        if token.is_name and not (token.term in tools and following.term)
    )


def swapped_terms(a: Profile, b: Profile) -> tuple[set[str], set[str]] | None:
    """If the two texts are one wording with other subjects filled in, the terms that each has alone."""
    shared = set(a.wording).intersection(b.wording)
    frame = [word for word in a.wording if word in shared]
    if len(frame) * 2 < max(len(a.wording), len(b.wording)) or frame != [w for w in b.wording if w in shared]:
        return None
    ours, theirs = _alone(a, shared), _alone(b, shared)
    return (ours, theirs) if ours and theirs else None


def _alone(one: Profile, shared: set[str]) -> set[str]:
    weight = thesaurus().weight
    return {t for t in one.wording if t not in shared and t in one.terms and weight(t) > LIGHT}


def incompatible(a: Profile, b: Profile) -> bool:
    """Whether the two are about different things, however alike they read."""
    if a.culprit and b.culprit and a.culprit != b.culprit and set(a.remedy).isdisjoint(b.remedy):
        return True
    if (
        not (a.wording and b.wording)
        or _same_choice(a.stance, b.stance)
        or not (swapped := swapped_terms(a, b))
    ):
        return False
    ours, theirs = swapped
    if (a.from_template and b.from_template) or not (ours.isdisjoint(a.names) or theirs.isdisjoint(b.names)):
        return True
    only_the_verb = ours == {a.wording[0]}
    same_kind = a.stance.is_order and b.stance.is_order and bool(a.stance.avoided) == bool(b.stance.avoided)
    return same_kind and not only_the_verb


def only_touch(a: Profile, b: Profile) -> bool:
    """Whether two texts say different things of one subject, or forbid different things in common words."""
    if not (a.wording and b.wording):
        return False
    weight = thesaurus().weight
    if (
        a.stance.avoided
        and b.stance.avoided
        and all(weight(t) <= COMMON for t in a.terms.keys() & b.terms.keys())
    ):
        return True
    ours, theirs = ([t for t in one.wording if t in one.terms and weight(t) > LIGHT] for one in (a, b))
    opening = next((at for at, (x, y) in enumerate(zip(ours, theirs, strict=False)) if x != y), 0)
    ours, theirs = ours[opening:], theirs[opening:]
    return opening > 0 and min(len(ours), len(theirs)) >= 2 and set(ours).isdisjoint(theirs)


def _same_choice(a: Stance, b: Stance) -> bool:
    """Both say "A, not B", of the same A and B. Where they say it to apply then matters little."""
    return bool(a.wanted and a.avoided) and (a.wanted, a.avoided) == (b.wanted, b.avoided)
