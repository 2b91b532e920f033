"""The evidence behind a candidate: what the agent did, what the person said, and when."""

from collections.abc import Sequence
from datetime import datetime

from engrain.cli import render
from engrain.cli.output import relative_time
from engrain.core.model import Observation
from engrain.worker.model.vetting import content_words

_NEWEST_RANKED = 200


def most_telling(evidence: Sequence[Observation], rule: str) -> list[Observation]:
    """First those that show most and are nearest to the rule, and last those that repeat an earlier one."""
    wanted = content_words(rule)

    def worth(o: Observation) -> tuple[bool, int, bool, datetime, int]:
        return bool(o.resolution), len(content_words(o.text) & wanted), bool(o.context), o.time, o.id

    ranked = sorted(evidence[-_NEWEST_RANKED:], key=worth, reverse=True)
    firsts = {(o.text, o.command): o.id for o in reversed(ranked)}
    return sorted(ranked, key=lambda o: firsts[o.text, o.command] != o.id)


def example_rows(observation: Observation, now: datetime, limit: int = 240) -> list[render.Row]:
    o = observation
    said = render.line(o.text or f"$ {o.command}", limit=limit)
    said += render.text(f"  ({relative_time(o.time, now)}, {o.source})", "dim")
    if o.voice.is_prompt:
        before = [("Agent", render.line(o.context, "dim", limit))] if o.context else []
        return [*before, ("You said", said)]
    details = {
        "command": o.command if o.text else "",
        "error": o.error,
        "context": o.context,
        "fix": o.resolution,
    }
    shown = ((f"  {name}", render.line(text, limit=limit)) for name, text in details.items() if text)
    return [("Example", said), *shown]
