"""OpenCode stores a slash command expanded, like typed text. Its template tells the two apart."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from engrain.core import front_matter
from engrain.core.errors import EngrainError
from engrain.core.files import read_text
from engrain.core.repository import checkout_root
from engrain.worker.agents import opencode
from engrain.worker.agents.settings_files import read_settings

Template = tuple[str, list[str]]  # A command's name, and by turns its fixed texts and the gaps between them.

_GAP = re.compile(r"(\$ARGUMENTS|\$\d++|!`[^`]++`)")
_ANYTHING = "!`…`"
_LEAST_FIXED = 12  # Characters. With fewer, a template would match what people type.
_BUILT_IN = {
    "init": f"Create or update `AGENTS.md` for this repository.{_ANYTHING}",
    "skill": f"{_ANYTHING}\n\nBase directory for this skill: {_ANYTHING}are relative to this base directory.",
}


def templates(folder: str) -> list[Template]:
    """Those that a session in `folder` can use, as they are today."""
    root = Path(checkout_root(folder) or folder)
    places = [top for top in (Path(folder), *Path(folder).parents) if top.is_relative_to(root)]
    homes = [*(top / ".opencode" for top in places), Path.home() / ".opencode", Path(opencode.folder())]
    named = [*_BUILT_IN.items()]
    named += (one for top in homes for one in _in_files(top))
    named += (one for top in (*places, *homes) for one in _in_settings(top))
    split = ((name, _GAP.split(text.strip())) for name, text in named)
    return [(name, pieces) for name, pieces in split if len("".join(pieces[::2])) >= _LEAST_FIXED]


def as_typed(text: str, known: list[Template]) -> str:
    """The command with its arguments, if `text` is what one expands to. Otherwise `text`."""
    for name, pieces in known:
        if (arguments := _arguments(text, pieces)) is not None:
            return (
                f"/{re.sub(r'[^a-z0-9]+', '-', name.lower()).lstrip('-0123456789') or 'command'} {arguments}"
            )
    return text


def _arguments(text: str, pieces: list[str]) -> str | None:
    fixed, gaps = [piece.strip() for piece in pieces[::2]], pieces[1::2]
    if not text.startswith(fixed[0]):
        return None
    rest, given = text[len(fixed[0]) :], []
    for number, (gap, following) in enumerate(zip(gaps, fixed[1:], strict=True), 1):
        if following:
            filling, found, rest = rest.partition(following)
            if not found:
                return None
        else:
            filling, rest = (rest, "") if number == len(gaps) else ("", rest)
        given += [filling.strip()] if gap.startswith("$") else []
    # Where a template has no gap for them, the arguments follow it after an empty line.
    return " ".join(dict.fromkeys([*given, rest.strip()])).strip() if rest[:2] in ("", "\n\n") else None


def _in_files(top: Path) -> Iterator[tuple[str, str]]:
    for path in sorted(top.glob("command*/**/*.md")):
        with suppress(OSError, EngrainError):
            text = read_text(path) or ""
            yield path.stem, text[front_matter.split(text)[2] :]


def _in_settings(top: Path) -> Iterator[tuple[str, str]]:
    for name in opencode.CONFIGS:
        with suppress(OSError, EngrainError):
            settings = read_settings(top / name, comments=True)
            for command in settings.require(dict, "command"):
                if isinstance(template := settings.get("command", command, "template"), str):
                    yield command, template
