"""Word the rule for a group of observations."""

from collections.abc import Sequence

from engrain.core.guard import concerns
from engrain.core.model import Draft, Observation, Voice
from engrain.worker.consolidate.titles import title_for

__all__ = ["draft", "title_for"]


def draft(observations: Sequence[Observation]) -> Draft:
    first = min(
        observations, key=lambda member: (member.voice is not Voice.REQUEST, member.text, member.command)
    )
    sensitive = tuple(concerns(first.text))
    rule = first.text if first.voice is Voice.REQUEST and not sensitive else None
    return Draft(title_for(first.text or first.command), rule, 0.5, sensitive=sensitive)
