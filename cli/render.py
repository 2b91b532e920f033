"""Pieces of screens that several commands show."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console, ConsoleOptions, Group, JustifyMethod, RenderableType, RenderResult
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from engrain.cli.output import short_path
from engrain.core.edits import Edit
from engrain.core.model import Match, Relation, confidence_level
from engrain.core.scrub import redact_diff, redact_lines
from engrain.core.text import clip, one_line, visible

Row = tuple[Text | str, RenderableType]

_DIFF_STYLES = {"+": "green", "-": "red"}
_CONFIDENCE_STYLES = {"high": "green", "medium": "yellow", "low": "red"}
_RELATIONS = {
    Relation.CONFLICT: ("CONFLICT", "bold red"),
    Relation.DUPLICATE: ("Duplicate", "bold yellow"),
    Relation.RELATED: ("Nearest", "dim"),
}


class _Table(Table):
    """A table whose lines are not padded with spaces, which would wrap when the window shrinks."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        drawn = super().__rich_console__(console, options)
        for parts in Segment.split_lines(part for part in drawn if isinstance(part, Segment)):
            row = Text.assemble(*((part.text, part.style or "") for part in parts), no_wrap=True)
            row.rstrip()
            yield row


def text(content: str, style: str = "") -> Text:
    """Any text, shown as text."""
    return Text(visible(content), style=style)


def line(content: str, style: str = "", limit: int = 300) -> Text:
    return text(clip(one_line(content), limit), style)


def confidence(value: float) -> Text:
    level = confidence_level(value)
    return Text(level, style=_CONFIDENCE_STYLES[level])


def labelled(rows: Iterable[Row], width: int = 10) -> Table:
    """Labels on the left, and beside each its content, wrapped under itself."""
    table = _Table.grid(padding=(0, 1))
    table.add_column(min_width=width, no_wrap=True)
    table.add_column(overflow="fold")
    for label, content in rows:
        table.add_row(Text(label, style="dim") if isinstance(label, str) else label, content)
    return table


def table(*headings: str, right: Sequence[str] = ()) -> Table:
    """A listing whose last column takes the room that is left."""
    listing = _Table(box=None, pad_edge=False, header_style="dim")
    for heading in headings:
        justify: JustifyMethod = "right" if heading in right else "left"
        listing.add_column(heading, justify=justify, no_wrap=heading != headings[-1], overflow="fold")
    return listing


def match_rows(matches: Iterable[Match], root: Path) -> list[Row]:
    rows: list[Row] = []
    for match in matches:
        where = short_path(match.rule.path, root) if match.rule.path else "personal rule"
        judge = f", judged by {match.model}" if match.model else ""
        content = Text.assemble(line(match.rule.text), text(f"  ({where}{judge})", "dim"))
        rows.append((Text(*_RELATIONS[match.relation]), content))
    return rows


def concern_rows(reasons: Sequence[str]) -> list[Row]:
    return [(Text("Sensitive", style="bold red"), text("; ".join(reasons)))] if reasons else []


def diff(edits: Sequence[Edit], root: Path) -> Group:
    """The exact change to each file, and the names of those that are only tidied."""
    parts: list[RenderableType] = []
    for edit in edits:
        if edit.shown:
            fate = " (new file)" if edit.before is None else " (deleted)" if edit.after is None else ""
            parts.append(Text.assemble(text(short_path(edit.path, root), "bold"), (fate, "dim")))
            parts.append(_hunks(edit.diff()))
    if tidied := [edit.path.name for edit in edits if not edit.shown]:
        more = f" and {len(tidied) - 4} more" if len(tidied) > 4 else ""
        parts.append(text(f"Also updates {', '.join(tidied[:4])}{more}", "dim"))
    return Group(*parts)


def _hunks(lines: Sequence[str]) -> Table:
    grid = _Table.grid(padding=(0, 1))
    grid.add_column(width=1)
    grid.add_column(overflow="fold")
    contents = redact_lines([diff_line[1:] for diff_line in lines[1:]])
    diff = "\n".join(diff_line[:1] + shown for diff_line, shown in zip(lines[1:], contents, strict=True))
    for diff_line in redact_diff(diff).split("\n") if contents else ():
        sign, content = ("⋮", "") if diff_line.startswith("@@") else (diff_line[:1], diff_line[1:])
        style = _DIFF_STYLES.get(sign, "dim")
        grid.add_row(Text(sign, style=style), text(content, style))
    return grid
