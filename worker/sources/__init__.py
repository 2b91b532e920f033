"""One reader per format. A new format is a module with a `SOURCE`, and its name here."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec

from engrain.core.model import Project
from engrain.worker.sources.base import Source

_MODULES = (
    "own_queue",
    "specwright",
    "specwright_findings",
    "afc",
    "rsid",
    "claude_dash",
    "claude_reflect",
    "dot_learnings",
    "transcripts.claude",
    "transcripts.codex",
    "transcripts.gemini",
)


@cache
def all_sources() -> dict[str, Source]:
    modules = (import_module(f"{__name__}.{name}") for name in _MODULES if find_spec(f"{__name__}.{name}"))
    return {module.SOURCE.name: module.SOURCE for module in modules}


def sources_for(project: Project) -> list[Source]:
    """The sources that the person has agreed to for this project."""
    return [source for source in all_sources().values() if project.transcripts or not source.transcript]
