"""Changing lists in hand-kept YAML line by line, so that comments and layout stay.

Each change is checked by parsing its result. Where lines cannot express it, as inside `[...]`, ruamel
rewrites the document, which keeps the comments but not all of the layout.
"""

import io
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from engrain.core.edits import ended, split_lines
from engrain.core.errors import EngrainError
from engrain.core.parsing import parse_yaml
from engrain.core.text import as_read

# The way from the top of a document to a value: names in mappings and positions in lists.
Address = tuple[str | int, ...]


class Positions:
    """Where the values of a document stand. Lines count from 0."""

    def __init__(self, text: str) -> None:
        from ruamel.yaml import YAML

        self.lines, self._text = split_lines(text), as_read(text)
        self._root = YAML(typ="safe", pure=True).compose(self._text)
        # Lines are worked out from offsets, since the parser also takes U+2028 for a line end.
        self._line_ends = [found.start() for found in re.finditer("\n", self._text)]

    def node(self, address: Address) -> Any:
        node = self._root
        for step in address:
            if isinstance(step, int):
                node = node.value[step]
            else:
                node = {str(key.value): value for key, value in node.value}[step]
        return node

    def first_line(self, address: Address) -> int:
        try:
            return self._line_at(self.node(address).start_mark.index)
        except LookupError:  # It was merged in from elsewhere.
            return self.first_line(address[:-1])

    def item_lines(self, address: Address) -> list[int]:
        """The lines of a list's item, from its dash on, less those that hold only a comment."""
        start = self.first_line(address)
        while start and not self.lines[start].lstrip().startswith("-"):
            start -= 1
        held = {line for leaf in _leaves(self.node(address)) for line in self._lines_of(leaf)}
        lines = range(start, max(held) + 1)
        return [line for line in lines if line in held or not self.lines[line].lstrip().startswith("#")]

    def _lines_of(self, leaf: Any) -> range:
        start, end = leaf.start_mark.index, leaf.end_mark.index
        last = start + len(self._text[start:end].rstrip(" \n")) - 1
        return range(self._line_at(min(start, last)), self._line_at(last) + 1)

    def _line_at(self, offset: int) -> int:
        return bisect_left(self._line_ends, offset)


def _leaves(node: Any) -> Iterator[Any]:
    if isinstance(node.value, str) or node.flow_style:
        yield node
        return
    for child in node.value:
        for part in child if isinstance(child, tuple) else (child,):
            yield from _leaves(part)


def without_items(text: str, path: Path, name: str, addresses: Sequence[Address]) -> str:
    """`text` without some items of, or inside, its top-level list `name`."""

    def in_data(document: Any) -> None:
        for *way, position in sorted(addresses, reverse=True):
            items = document
            for step in way:
                items = items[step]
            del items[position]

    def in_lines(layout: Positions) -> str:
        gone: set[int] = set()
        for address in sorted(addresses):
            own = layout.item_lines(address)
            gone.update(own, _gap(layout.lines, own, gone))
        lines = ["" if index in gone else line for index, line in enumerate(layout.lines)]
        if sum(len(address) == 2 for address in addresses) == len(layout.node((name,)).value):
            return re.sub(rf"^{name}[ \t]*:", r"\g<0> []", "".join(lines), count=1, flags=re.MULTILINE)
        return "".join(lines)

    return _changed(text, path, in_data, in_lines) if addresses else text


def _gap(lines: Sequence[str], item: Sequence[int], gone: set[int]) -> list[int]:
    """The blank line that set an item apart: the one before it, or for a first item the one after."""
    before = item[0] - 1
    while before in gone:
        before -= 1
    return [line for line in (before, item[-1] + 1) if 0 <= line < len(lines) and not lines[line].strip()][:1]


def with_item(text: str, path: Path, name: str, item: dict[str, Any]) -> str:
    """`text` with `item` at the end of its top-level list `name`, which is made if need be."""

    def in_data(document: Any) -> None:
        if document.get(name):
            document[name].append(_styled(item))
        else:
            document[name] = [_styled(item)]

    def in_lines(layout: Positions) -> str:
        items = (parse_yaml(as_read(text), path) or {}).get(name)
        if not items:
            empty = re.compile(rf"^{name}[ \t]*:[ \t]*+(?:\[\]|null|~)?(.*)\n", re.MULTILINE)
            opened = text if empty.search(text) else f"{text}{name}:\n"
            return empty.sub(lambda key: f"{name}:{key[1]}\n{_as_lines(item, 2)}", opened, count=1)
        last = layout.item_lines((name, len(items) - 1))
        end = last[-1] + 1 if "".join(layout.lines[last[-1] + 1 :]).strip() else len(layout.lines)
        gap = "" if layout.lines[last[0] - 1].strip() else "\n"
        added = gap + _as_lines(item, layout.lines[last[0]].index("-"))
        return "".join([*layout.lines[:end], added, *layout.lines[end:]])

    text = ended(text)
    return _changed(text, path, in_data, in_lines)


def _changed(
    text: str, path: Path, in_data: Callable[[Any], None], in_lines: Callable[[Positions], str]
) -> str:
    expected = parse_yaml(as_read(text), path) or {}
    try:
        in_data(expected)
    except LookupError:
        raise EngrainError(f"{path} uses one list in two places.", "Write each entry out in full.") from None
    try:
        changed = in_lines(Positions(text))
        if parse_yaml(as_read(changed), path) == expected:
            return changed
    except (EngrainError, LookupError, ValueError):
        pass
    document = parse_yaml(as_read(text), path, positions=True) or {}
    in_data(document)
    return _dump(document)


def _as_lines(item: dict[str, Any], indent: int) -> str:
    lines = split_lines(_dump({"list": [_styled(item)]}))[1:]
    return "".join(" " * indent + line[2:] if line.strip("\n") else line for line in lines if line != "...\n")


def _styled(value: Any) -> Any:
    """Text in quotes, or as a block where it has several lines that a block can hold."""
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

    if isinstance(value, dict):
        return {name: _styled(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [_styled(inner) for inner in value]
    if not isinstance(value, str):
        return value
    fits_block = "\n" in value and value[0].strip() and re.sub("[\n\t]", "", value).isprintable()
    return (LiteralScalarString if fits_block else DoubleQuotedScalarString)(value)


def _dump(document: Any) -> str:
    from ruamel.yaml import YAML

    yaml, output = YAML(), io.StringIO()
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.width = 1 << 20
    yaml.representer.ignore_aliases = lambda _: True
    yaml.dump(document, output)
    return output.getvalue()
