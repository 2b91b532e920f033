"""Every source and every target, each imported only when it is needed."""

from collections.abc import Iterable
from functools import cache
from importlib import import_module

from engrain.core.model import Observation, Project
from engrain.core.source import Source
from engrain.core.target import Target

_QUEUES = (
    "own_queue",
    "specwright.source",
    "specwright.findings",
    "afc.source",
    "rsid.source",
    "claude_dash.source",
    "claude_reflect",
    "dot_learnings",
)
_TARGETS = (
    "agents.rule_files",
    "formats.specwright.target",
    "formats.afc.target",
    "formats.rsid.target",
    "formats.pwrl.target",
    "formats.claude_dash.target",
)
# Rules that live in the database have no files, and so no Target.
PERSONAL = "personal"
TRANSCRIPTS = ("claude", "codex", "gemini")


def queue_sources() -> list[Source]:
    return [_load(f"formats.{name}") for name in _QUEUES]


@cache
def all_sources() -> dict[str, Source]:
    transcripts = [_load(f"agents.{name}.transcript") for name in TRANSCRIPTS]
    return {source.name: source for source in (*queue_sources(), *transcripts)}


def sources_for(project: Project) -> list[Source]:
    """The sources that the person has agreed to for this project. Only those are imported."""
    return list(all_sources().values()) if project.transcripts else queue_sources()


@cache
def all_targets() -> dict[str, Target]:
    modules = (import_module(f"engrain.worker.{name}") for name in _TARGETS)
    return {target.name: target for module in modules for target in module.TARGETS}


def own_target(evidence: Iterable[Observation]) -> str:
    """The target of the tool that all of the evidence came from, or "" if there is none."""
    known = all_sources()
    wishes = {known[seen.source].target if seen.source in known else None for seen in evidence}
    return wishes.pop() or "" if len(wishes) == 1 else ""


def _load(name: str) -> Source:
    source: Source = import_module(f"engrain.worker.{name}").SOURCE
    return source
