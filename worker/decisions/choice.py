"""Which targets a rule goes to, and their names as a person gives them."""

from collections.abc import Sequence

from engrain.core.edits import writable
from engrain.core.errors import EngrainError
from engrain.core.model import Observation, Project
from engrain.core.target import Target
from engrain.worker.registry import PERSONAL, all_targets, own_target

GLOBAL = f"{PERSONAL}:global"


def parse_target(name: str) -> tuple[Target, str]:
    """A target and the place within it, from NAME or NAME:PLACE."""
    target_name, _, place = name.partition(":")
    target = all_targets().get(target_name)
    if target is None or (place and not target.places):
        known = ", ".join([*all_targets(), PERSONAL, GLOBAL])
        raise EngrainError(f"There is no target {name!r}.", f"Choose from {known}.")
    return target, place


def default_targets(project: Project, evidence: Sequence[Observation] = ()) -> list[str]:
    """A tool's own output for what came from that tool alone; otherwise the files of the agents in use."""
    if own := own_target(evidence):
        return [own]
    sources = {observation.source for observation in evidence}
    agent_files = [target for target in all_targets().values() if target.agent]
    used = [target for target in agent_files if target.agent in sources or target.in_use(project)]
    return [target.name for target in used if _can_write(project, target)] or [agent_files[0].name]


def _can_write(project: Project, target: Target) -> bool:
    """AGENTS.md is often a link to CLAUDE.md, and then it is not ours to write."""
    try:
        writable(project.path, project.path / target.main_file)
    except EngrainError:
        return False
    return True
