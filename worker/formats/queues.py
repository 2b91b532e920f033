"""Entries in other tools' queues: knowing them again, and moving decided ones from file to file."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from engrain.core.edits import Edit, Style, ended, plan_edit, split_lines
from engrain.core.model import Observation
from engrain.core.parsing import parse_entry, text_field
from engrain.core.source import content_key
from engrain.core.text import as_read


def entry_key(entry: dict[str, Any]) -> str:
    """The key of a JSON entry that never changes, however it is spaced or ordered."""
    return content_key(json.dumps(entry, sort_keys=True))


def keyword_field(entry: dict[str, Any], name: str) -> str:
    """A field that holds one of a few fixed words, however it was typed: "Q and A." is q-and-a."""
    return "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text_field(entry, name)).lower()))


class Wanted:
    """The entries still to be found: one copy for each observation."""

    def __init__(self, observations: Iterable[Observation]) -> None:
        self._keys = Counter(observation.key for observation in observations)

    def __bool__(self) -> bool:
        return self._keys.total() > 0

    def take(self, key: str) -> bool:
        if not self._keys[key]:
            return False
        self._keys[key] -= 1
        return True


def take_lines(
    root: Path, path: Path, wanted: Wanted, style: Style, lock: Path | None = None, also: Collection[str] = ()
) -> tuple[Edit, list[str]]:
    """Plan to remove the wanted entries, and `also` these, from a JSON Lines file, and return them."""
    taken: list[str] = []

    def remove(text: str) -> str:
        kept: list[str] = []
        for line in split_lines(text):
            (taken if wanted.take(_line_key(line)) or as_read(line).strip() in also else kept).append(line)
        return "".join(kept)

    return _housekeeping(root, path, remove, style, lock), taken


def clear_lines(root: Path, path: Path, style: Style, lock: Path | None = None) -> Edit:
    return _housekeeping(root, path, lambda _: "", style, lock)


def append_lines(root: Path, path: Path, lines: Iterable[str]) -> Edit:
    added = "".join(map(ended, lines))
    return _housekeeping(root, path, lambda text: ended(text) + added if added else text, Style.LINES, None)


def existing(*paths: Path) -> list[Path]:
    return [path for path in paths if path.exists()]


def _housekeeping(
    root: Path, path: Path, change: Callable[[str], str], style: Style, lock: Path | None
) -> Edit:
    return plan_edit(root, path, change, style=style, lock=lock, private=True, shown=False)


def _line_key(line: str) -> str:
    try:
        return entry_key(parse_entry(as_read(line)))
    except ValueError:
        return ""
