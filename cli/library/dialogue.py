"""Showing things and asking one-key questions, beside or instead of the results."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from rich.console import RenderableType
from rich.text import Text

from engrain.cli import render
from engrain.cli.keyboard import QUIT, choose
from engrain.cli.output import console, note
from engrain.core.edits import Edit
from engrain.core.errors import EngrainError
from engrain.core.scrub import safe


class Dialogue:
    def __init__(self, root: Path, as_json: bool) -> None:
        self.root = root
        # Questions go where the person is looking, even when the results are sent to a file.
        redirected = not sys.stdout.isatty() and sys.stderr.isatty() and sys.stdin.isatty()
        self._console = console(stderr=as_json or redirected)

    def show(self, *parts: RenderableType) -> None:
        for part in parts:
            self._console.print(render.text(part) if isinstance(part, str) else part)

    def heading(self, title: str, position: str = "") -> None:
        self.show("", Text.assemble((position and f"{position}  ", "dim"), render.line(title, "bold")))

    def diff(self, edits: Sequence[Edit]) -> None:
        if edits:
            self.show("", render.diff(edits, self.root))

    def choose(self, question: str, choices: Mapping[str, str]) -> str:
        """One of the keys of `choices`. Enter chooses nothing, and the end of input is QUIT."""
        offered = {**choices, QUIT: choices.get(QUIT, "quit")}
        self.show("", render.text(question, "bold"))
        key = choose(offered, out=self._console)
        self.show(render.text(f"> {offered[key]}", "dim"))
        return key

    def decide(self, question: str, choices: Mapping[str, str]) -> str:
        """The same, where quitting abandons all."""
        key = self.choose(question, choices)
        if key == QUIT:
            raise EngrainError("Nothing was saved.")
        return key


def warn_of(problems: Mapping[str, str]) -> None:
    for problem in problems.values():
        note(f"warning: {safe(problem)}")
