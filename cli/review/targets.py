"""Choosing where a rule goes."""

from collections.abc import Sequence

from engrain.cli.context import Context
from engrain.cli.keyboard import pick
from engrain.core.model import Project
from engrain.worker.decisions.choice import GLOBAL
from engrain.worker.registry import PERSONAL, all_targets


def pick_targets(context: Context, current: Sequence[str]) -> list[str] | None:
    options = _target_options(context.project, current)
    chosen = pick([(", ".join(names), about) for names, about in options])
    if chosen is None:
        return None
    names = options[chosen][0]
    target = all_targets().get(names[0])
    if target and target.places and (places := target.places(context.project)):
        place = pick([(place, "") for place in places])
        return None if place is None else [f"{target.name}:{places[place]}"]
    return names


def _target_options(project: Project, current: Sequence[str]) -> list[tuple[list[str], str]]:
    """Those that the project uses come first."""
    targets = sorted(all_targets().values(), key=lambda target: not target.in_use(project))
    options = [([target.name], target.description) for target in targets]
    agents = [target.name for target in targets if target.agent and target.in_use(project)]
    together = (
        [(agents, "every agent that this project uses")]
        if len(agents) > 1 and agents != list(current)
        else []
    )
    personal = [([PERSONAL], "only for you, in this project"), ([GLOBAL], "only for you, in every project")]
    return personal + together + options
