"""Results go to stdout, progress and errors to stderr. Whatever we print stays text in the terminal."""

import json
import os
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engrain.core.clock import iso
from engrain.core.text import visible

if TYPE_CHECKING:
    from rich.console import Console

    from engrain.core.model import Project
    from engrain.worker.ingest.run import OnProgress

_WORTH_A_BAR_BYTES = 1 << 20


def say(text: str = "") -> None:
    print(visible(text))


def wrapped(text: str, indent: int = 0) -> str:
    """One line of prose, broken between words at a terminal's edge. A pipe gets it whole."""
    if not sys.stdout.isatty():
        return text
    width = shutil.get_terminal_size().columns
    return textwrap.fill(
        text, width, subsequent_indent=" " * indent, break_long_words=False, break_on_hyphens=False
    )


def note(text: str) -> None:
    print(visible(text), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=_as_json))


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    plain = bool(os.environ.get("NO_COLOR"))
    width = None if (sys.stderr if stderr else sys.stdout).isatty() or "COLUMNS" in os.environ else 120
    return Console(
        stderr=stderr,
        markup=False,
        highlight=False,
        emoji=False,
        width=width,
        color_system=None if plain else "auto",
    )


@contextmanager
def progress_bar(description: str, unit: str = "") -> Iterator["OnProgress | None"]:
    """With no `unit` it counts bytes, and shows only if there are many."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeElapsedColumn

    # A model takes minutes over one step, so the clock shows that it is still at work.
    figures = (TextColumn("{task.fields[count]}"), TimeElapsedColumn()) if unit else (DownloadColumn(),)
    columns = (TextColumn("{task.description}", markup=False), BarColumn(30), *figures)
    with Progress(*columns, console=console(stderr=True), transient=True) as bar:
        task = bar.add_task(visible(description), total=None, visible=False, count="")
        yield lambda done, total: bar.update(
            task,
            completed=done,
            total=total + 1 if unit else total,  # Work follows the last one, and a full bar stops its clock.
            visible=bool(unit) or total > _WORTH_A_BAR_BYTES,
            count=f"{done:,} of {total:,} {unit}" if total else "",
        )


def short_path(path: Path, root: Path | None = None) -> str:
    if root and path != root and path.is_relative_to(root):
        return str(path.relative_to(root))
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


def project_names(projects: "Iterable[Project]") -> dict[Path, str]:
    """Each one's name, or its path if another has the same."""
    paths = {project.path for project in projects}
    uses = Counter(path.name for path in paths)
    return {path: path.name if uses[path.name] == 1 else short_path(path) for path in paths}


def relative_time(moment: datetime, now: datetime) -> str:
    seconds = (now - moment).total_seconds()
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if count := int(abs(seconds) // size):
            span = f"{count} {unit}{'s' * (count > 1)}"
            return f"{span} ago" if seconds > 0 else f"in {span}"
    return "just now" if seconds >= 0 else "within a minute"


def _as_json(value: object) -> str:
    if isinstance(value, datetime):
        return iso(value)
    if isinstance(value, Path):
        return str(value)
    raise TypeError(f"{type(value).__name__} is not JSON")
