"""Why a group of observations may get no drafted rule, whoever words it."""

from collections.abc import Sequence
from functools import lru_cache

from engrain.core import guard
from engrain.core.model import Observation
from engrain.worker.consolidate.drafting.failures import skips_a_check
from engrain.worker.registry import queue_sources

_LONGEST_READ = 2000

_concerns = lru_cache(maxsize=4096)(guard.concerns)


def concerns_of(members: Sequence[Observation], wording: str) -> tuple[str, ...]:
    """Short reasons, found in the wording or in the evidence. With none, the wording may be offered."""
    found = [*_concerns(wording)]
    for text in dict.fromkeys(member.text for member in members if member.text):
        found += _concerns(text[:_LONGEST_READ])
    fixed = [member for member in members if member.command and member.resolution]
    if 2 * sum(map(skips_a_check, fixed)) >= len(fixed) > 0:
        found.append("the fix skips a check")
    for source in queue_sources():
        if source.banned and (texts := [member.text for member in members if member.source == source.name]):
            found += source.banned("\n".join([wording, *texts]))
    return tuple(dict.fromkeys(found))
