"""One reader per format. A new format is a module with a `SOURCE`, and its name here."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from engrain.core.model import Observation, Project
from engrain.core.source import Source

_QUEUES = (
    "own_queue",
    "specwright",
    "specwright_findings",
    "afc",
    "rsid",
    "claude_dash",
    "claude_reflect",
    "dot_learnings",
)
TRANSCRIPTS = ("claude", "codex", "gemini")


def queue_sources() -> list[Source]:
    return [_load(f"sources.{name}") for name in _QUEUES]


@cache
def all_sources() -> dict[str, Source]:
    transcripts = [_load(f"agents.{name}.transcript") for name in TRANSCRIPTS]
    return {source.name: source for source in (*queue_sources(), *transcripts)}


def sources_for(project: Project) -> list[Source]:
    """The sources that the person has agreed to for this project. Only those are imported."""
    return list(all_sources().values()) if project.transcripts else queue_sources()


def own_target(evidence: Iterable[Observation]) -> str:
    """The target of the tool that all of the evidence came from, or "" if there is none."""
    known = all_sources()
    wishes = {known[seen.source].target if seen.source in known else None for seen in evidence}
    return wishes.pop() or "" if len(wishes) == 1 else ""


def _load(name: str) -> Source:
    source: Source = import_module(f"engrain.worker.{name}").SOURCE
    return source
