"""Every source and every target, each imported only when it is needed."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from engrain.core.agents import AGENTS
from engrain.core.model import Observation, Project
from engrain.core.source import Source
from engrain.core.target import Target
from engrain.worker.agents import module_of

# Each is a name in `formats`: a module with a SOURCE, or a package with some of the modules below.
_FORMATS = (
    "own_queue",
    "specwright",
    "afc",
    "rsid",
    "pwrl",
    "claude_dash",
    "claude_reflect",
    "dot_learnings",
)
_SOURCE_MODULES = ("source", "findings")
_TARGET_MODULE = "target"

# Rules that live in the database have no files, and so no Target.
PERSONAL = "personal"


@cache
def queue_sources() -> list[Source]:
    modules = (module for name in _FORMATS for module in _modules(name, *_SOURCE_MODULES))
    return [module.SOURCE for module in modules]


@cache
def all_sources() -> dict[str, Source]:
    transcripts = (module_of(name, "transcript").SOURCE for name in AGENTS)
    return {source.name: source for source in (*queue_sources(), *transcripts)}


def sources_for(project: Project) -> list[Source]:
    """The sources that the person has agreed to for this project. Only those are imported."""
    return list(all_sources().values()) if project.transcripts else queue_sources()


@cache
def all_targets() -> dict[str, Target]:
    return {target.name: target for target in _targets()}


def target_named(name: str) -> Target | None:
    """For the hook: the agents' own files come first, and importing every other target takes 30 ms."""
    return next((target for target in _targets() if target.name == name), None)


def own_target(evidence: Iterable[Observation]) -> str:
    """The target of the tool that all of the evidence came from, or "" if there is none."""
    known = all_sources()
    wishes = {known[seen.source].target if seen.source in known else None for seen in evidence}
    return wishes.pop() or "" if len(wishes) == 1 else ""


def _targets() -> Iterator[Target]:
    written = set()
    for files in (module_of(name, "rules").FILES for name in AGENTS):
        if files.path not in written:  # An agent with no file of its own shares an earlier one's target.
            written.add(files.path)
            yield files.target
    modules = (module for name in _FORMATS for module in _modules(name, _TARGET_MODULE))
    yield from (module.TARGET for module in modules if hasattr(module, "TARGET"))


def _modules(format_name: str, *parts: str) -> list[ModuleType]:
    module = import_module(f"engrain.worker.formats.{format_name}")
    if not hasattr(module, "__path__"):
        return [module]
    return [import_module(name) for part in parts if find_spec(name := f"{module.__name__}.{part}")]
