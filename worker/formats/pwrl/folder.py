"""Reading a project's library. A page that cannot be read is reported and otherwise left alone."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from engrain.core.errors import EngrainError, explain
from engrain.core.files import decode, is_inside, read_bytes
from engrain.worker.formats.pwrl.learning import ARCHIVES, Learning, parse_learning

FOLDER = "docs/learnings"
MAX_PAGE_BYTES = 1 << 20


@dataclass
class Library:
    root: Path  # The project's.
    learnings: dict[str, Learning] = field(default_factory=dict)  # By path.
    contents: dict[str, bytes] = field(default_factory=dict)  # What each was read from.
    problems: dict[str, str] = field(default_factory=dict)  # By path.

    @property
    def folder(self) -> Path:
        return self.root / FOLDER

    @property
    def active(self) -> list[Learning]:
        return [learning for learning in self.learnings.values() if learning.active]


def load_library(root: Path, *, archives: bool = True) -> Library:
    library = Library(root)
    folder = library.folder
    for path in _page_paths(str(folder), "", archives) if is_inside(root, folder) else ():
        loose = "/" not in path  # Indexes and session summaries, unless the page names a category.
        try:
            data = read_bytes(folder / path, MAX_PAGE_BYTES) or b""
            learning = parse_learning(decode(data), path, folder)
        except (OSError, EngrainError) as error:
            if not loose:
                library.problems[path] = explain(error)
            continue
        if not loose or learning.declared_category:
            library.learnings[path], library.contents[path] = learning, data
    return library


def _page_paths(folder: str, prefix: str, archives: bool) -> Iterator[str]:
    """Links are not followed: a cloned repository must not get other files read to an agent."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return
    for entry in entries:
        name = entry.name.lower()
        if name.startswith(".") or not name.isprintable() or entry.is_symlink():
            continue
        if entry.is_dir():
            if archives or name not in ARCHIVES:
                yield from _page_paths(entry.path, f"{prefix}{entry.name}/", archives)
        elif name.endswith(".md") and name not in ("readme.md", "index.md", "template.md"):
            yield prefix + entry.name
