"""The questions that the review screen asks."""

from collections.abc import Mapping, Sequence

from rich.text import Text

from engrain.cli import render
from engrain.cli.context import Context
from engrain.cli.keys import END_OF_INPUT, ESCAPE, read_key, read_line
from engrain.cli.output import console
from engrain.core.model import Project
from engrain.worker.decisions.choice import GLOBAL
from engrain.worker.registry import PERSONAL, all_targets

_MENU_KEYS = "123456789abcdefghijklmnoprstuvwxyz"


def choose(keys: Mapping[str, str], on_end: str) -> str:
    """Offer these keys and wait for one. Enter decides nothing, and the end of input counts as `on_end`."""
    # No line breaks between a key and its word.
    offered = (Text.assemble((key, "bold cyan"), " ", word) for key, word in keys.items())
    lines = [Text()]
    for choice in offered:
        if len(lines[-1]) + len(choice) + 2 > console().width:
            lines.append(Text())
        lines[-1] += Text("  ") + choice if lines[-1] else choice
    console().print(*lines, sep="\n")
    while (key := read_key()) not in keys:
        if key == END_OF_INPUT:
            return on_end
    return key


def agree(question: str) -> bool:
    """Only `y` is a yes, so a key pressed twice by accident confirms nothing."""
    console().print(
        Text.assemble(render.text(question, "bold"), " ", ("y", "bold cyan"), " yes, any other key no")
    )
    return read_key() == "y"


def pick(options: Sequence[tuple[str, str]]) -> int | None:
    """One of a list of (name, description). None for any other key."""
    keys = _MENU_KEYS[: len(options)]
    rows = (
        (
            Text(f"  {key}", "bold cyan"),
            Text.assemble(render.line(name), "  ", render.line(about, "dim", 120)),
        )
        for key, (name, about) in zip(keys, options, strict=False)
    )
    console().print(render.labelled(rows, 3), Text("Any other key changes nothing.", "dim"))
    key = read_key()
    return keys.index(key) if key and key != ESCAPE and key in keys else None


def pick_numbers(question: str, count: int) -> list[int]:
    """Positions in a numbered list, typed like "2 5"."""
    words = (read_line(question) or "").replace(",", " ").split()
    valid = all(word.isdecimal() and 1 <= int(word) <= count for word in words)
    return [int(word) - 1 for word in words] if valid else []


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
