"""What grouping knows about an observation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from engrain.core.model import Observation
from engrain.worker.consolidate import cues
from engrain.worker.consolidate.leaning import NO_LEANING, Leaning, read_leaning
from engrain.worker.consolidate.signature import Failure, masked, read_failure
from engrain.worker.consolidate.stance import NO_STANCE, Stance
from engrain.worker.consolidate.statement import LONGEST, read
from engrain.worker.consolidate.terms import Token, tokens, weigh
from engrain.worker.consolidate.thesaurus import LIGHT, thesaurus
from engrain.worker.consolidate.vectors import Vector, whole

# How much each field counts, the text of a note being 1.
ERROR, FIX, COMMAND, DETAIL = 0.8, 1.0, 0.25, 0.4
MOST_TERMS = 32
CLAUSE_END = ","


@dataclass(slots=True)
class Profile:
    terms: Vector
    stance: Stance = NO_STANCE
    leaning: Leaning = NO_LEANING
    wording: tuple[str, ...] = ()  # Every word of the text in order, as its term where it has one.
    names: tuple[str, ...] = ()  # The tools, files and identifiers that the text is about.
    signature: str = ""
    culprit: str = ""
    lacks_command: bool = False
    remedy: tuple[str, ...] = ()  # What the fix did, unless it was aimed at this culprit alone.
    from_template: bool = False  # Many others have its wording with another subject.


def profile(alike: Sequence[Observation]) -> Profile:
    """The profile of a few observations that have the same text and the same signature."""
    first, found = alike[0], Profile({})
    terms: dict[str, float] = {}
    if first.text:
        said = read(first.text)
        terms, found.stance = said.terms, said.stance
        found.leaning = read_leaning(first.text)
        found.wording = tuple(
            [
                t.term or (t.word if t.stem else CLAUSE_END)
                for t in said.tokens
                if t.term or t.stem or t.word in cues.CLAUSE_END
            ]
        )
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
    """What the resolution adds to the failed command's arguments, with each path cut to its last part."""
    tried = set(observation.command[:LONGEST].split()[1:])
    added = [word for word in observation.resolution[:LONGEST].split() if word not in tried]
    return masked(
        " ".join(word.rpartition("/")[2] if "=" not in word else word.partition("=")[0] for word in added)
    )


def _remedy(failure: Failure, fixes: Sequence[str]) -> tuple[str, ...]:
    if not failure.culprit or failure.lacks_command or any(failure.culprit in fix.lower() for fix in fixes):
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
        token.term
        for token, following in pairwise(found)
        if token.is_name and not (token.term in tools and following.term)
    )
