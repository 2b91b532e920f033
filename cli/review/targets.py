"""Choosing where a rule goes."""

from collections.abc import Sequence

from engrain.cli.context import Context
from engrain.cli.keyboard import pick
from engrain.core.model import Project
from engrain.worker.decisions.choice import GLOBAL, default_targets
from engrain.worker.registry import PERSONAL, all_targets

_Option = tuple[list[str], str]  # Targets' names, and a description.


def pick_targets(context: Context, current: Sequence[str]) -> list[str] | None:
    """What the project does not use is one key further."""
    used, others = _target_options(context.project, current)
    more: list[_Option] = [([], "agents and tools that this project does not use yet")] if others else []
    names = _pick([*used, *more])
    if not (names := _pick(others) if names == [] else names):
        return None
    target = all_targets().get(names[0])
    if target and target.places and (places := target.places(context.project)):
        place = pick([(place, "") for place in places])
        return None if place is None else [f"{target.name}:{places[place]}"]
    return names


def _pick(options: Sequence[_Option]) -> list[str] | None:
    chosen = pick([(", ".join(names) or "more…", about) for names, about in options])
    return None if chosen is None else options[chosen][0]


def _target_options(project: Project, current: Sequence[str]) -> tuple[list[_Option], list[_Option]]:
    named = {name.partition(":")[0] for name in (*current, *default_targets(project))}
    used = [target for target in all_targets().values() if target.name in named or target.in_use(project)]
    others = [target for target in all_targets().values() if target not in used]
    options = [([PERSONAL], "only for you, in this project"), ([GLOBAL], "only for you, in every project")]
    agents = [target.name for target in used if target.agent]
    if len(agents) > 1 and agents != list(current):
        options.append((agents, "every agent that this project uses"))
    options += [([target.name], target.description) for target in used]
    return options, [([target.name], target.description) for target in others]
