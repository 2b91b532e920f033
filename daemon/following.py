"""One enabled project in the daemon: which of its folders are watched, and what is to be read next."""

import math
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.model import Project
from engrain.core.repository import git_folder
from engrain.core.source import Source

EVERYTHING = "*"  # In place of a source's name.
_MOST_PATHS = 200  # With more changes than this, a search costs less.
_MOST_ADDED = 24  # Folders that changes bring, until a search keeps only those still in use.


@dataclass
class Unread:
    sources: set[str] = field(default_factory=set)  # To be searched whole.
    paths: dict[str, set[str]] = field(default_factory=dict)  # What has changed in others.
    rearranged: bool = False  # A wanted folder came or went.

    def add(self, sources: Iterable[str], paths: Mapping[str, set[str]], rearranged: bool) -> None:
        self.sources.update(sources)
        self.rearranged |= rearranged
        for name, more in paths.items():
            self.paths.setdefault(name, set()).update(more)
            if len(self.paths[name]) > _MOST_PATHS:
                self.sources.add(name)
                del self.paths[name]


@dataclass
class Followed:
    project: Project
    unread: Unread = field(default_factory=Unread)
    problems: dict[str, list[str]] = field(default_factory=dict)  # By source.
    in_use: set[str] = field(default_factory=set)  # Sources that were read in part since their last search.
    last_read: float = -math.inf
    costs: deque[float] = field(default_factory=lambda: deque([0.0], 2))  # Of its last reads in part.
    _named: dict[str, list[str]] = field(default_factory=dict)  # Folders by source, as of its last search.
    _added: dict[str, list[str]] = field(default_factory=dict)

    def name_folders(self, source: Source) -> None:
        try:
            self._named[source.name] = list(map(str, source.folders(self.project)))
        except (OSError, EngrainError):  # Reading the source reports it.
            return
        self._added.pop(source.name, None)

    def wanted_folders(self) -> dict[str, list[str]]:
        # A worktree that is added, and a project that comes back, bring folders that no source can name yet.
        path = self.project.path
        awaited = [Path(shared, "worktrees")] if (shared := git_folder(str(path))) else []
        wanted = {name: [*folders, *self._added.get(name, ())] for name, folders in self._named.items()}
        return wanted | {EVERYTHING: list(map(str, awaited if path.is_dir() else [path]))}

    def affected(self, source: Source, paths: Iterable[str]) -> tuple[set[str], list[str]] | None:
        """The files to read after these changes, and the folders that are wanted from now on.

        None if the source has to be searched.
        """
        if not source.affected or source.name not in self._named:
            return None
        files, new = set[str](), list[str]()
        named, added = self._named[source.name], self._added.setdefault(source.name, [])
        for path in paths:
            try:
                found = source.affected(self.project, Path(path))
            except (OSError, EngrainError):  # The search reports it.
                found = None
            if found is None:
                return None
            files.update(found.files)
            new += [one for one in found.folders if one not in named and one not in added and one not in new]
        added += new
        return None if len(added) > _MOST_ADDED else (files, new)
