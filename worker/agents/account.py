"""What an agent loads. Each agent's `rules` module answers that from a `Layout`, with one `Load` a file."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from engrain.core import front_matter
from engrain.core.errors import EngrainError
from engrain.core.files import decode, is_inside, read_bytes, real_path
from engrain.core.text import regex
from engrain.worker.agents import module_of

LARGEST = 4 << 20
_MOST_COPIES = 8  # Files that all import each other would be followed along every path.


@dataclass(frozen=True)
class Load:
    """What an agent does with one file. A file that it loads twice has two."""

    path: Path
    fault: str = ""  # Why it is not loaded, or not whole.
    fix: str = ""
    caveat: str = ""  # It is loaded, though not by every version.
    loaded_bytes: int = 0  # How much of it arrives despite the fault.
    on_demand: bool = False  # Not at the start, but once the agent works on certain files.

    @property
    def limit(self) -> int:
        """How much of the file arrives."""
        return self.loaded_bytes if self.fault else LARGEST


@dataclass
class Layout:
    """The files around a session that starts in `folder`, in the checkout at `root`. One an agent."""

    root: Path
    folder: Path
    # By real path: what files would hold after a change that is only planned.
    planned: Mapping[Path, bytes] = field(default_factory=dict)
    # Every path that was looked at. While these stay as they are, so does the answer.
    seen: set[Path] = field(default_factory=set)
    _followed: Counter[Path] = field(default_factory=Counter)

    @property
    def downwards(self) -> list[Path]:
        """The folders from the root down to where the session starts."""
        return [top for top in (*self.folder.parents[::-1], self.folder) if top.is_relative_to(self.root)]

    def files(self, folder: Path | str, *patterns: str) -> list[Path]:
        """Those that exist. A pattern is a path, or `FOLDER/**/*ENDING`."""
        found = []
        for pattern in patterns:
            name, deep, ending = pattern.partition("/**/*")
            found += self._below(Path(folder, name), ending) if deep else [Path(folder, name)]
        self.seen.update(found)
        return [
            path
            for path in found
            if os.path.isfile(path) or (self.planned and real_path(path) in self.planned)
        ]

    def _below(self, top: Path, ending: str) -> list[Path]:
        self.seen.add(top)
        paths = {
            top / path.relative_to(real_path(top))
            for path in self.planned
            if path.is_relative_to(real_path(top))
        }
        for folder, _, names in () if self.leads_out(top) else os.walk(top):
            self.seen.add(Path(folder))
            paths.update(Path(folder, name) for name in names)
        return sorted(path for path in paths if path.name.endswith(ending))

    def is_own(self, path: Path) -> bool:
        """Whether it is one of the project's files, rather than the person's or a parent folder's."""
        return path.is_relative_to(self.root)

    def leads_out(self, path: Path) -> bool:
        return self.is_own(path) and not is_inside(self.root, path)

    def content(self, path: Path) -> bytes:
        """Nothing for a file that cannot be read, or that a link of the project's puts outside it."""
        if self.planned and real_path(path) in self.planned:
            return self.planned[real_path(path)]
        try:
            return b"" if self.leads_out(path) else read_bytes(path, LARGEST) or b""
        except (OSError, EngrainError):
            return b""

    def size(self, path: Path) -> int:
        return len(self.planned[real_path(path)]) if real_path(path) in self.planned else path.stat().st_size

    def text(self, path: Path) -> str:
        return decode(self.content(path))

    def fields(self, path: Path) -> dict[str, str]:
        return front_matter.texts(self.text(path))

    def setting(self, agent: str, *address: str, among_servers: bool = True) -> tuple[Any, Path | None]:
        """A client's setting as it applies here, and the file that decides it.

        Without `among_servers`, the file of its MCP servers is left out: it may be large and ever changing.
        """
        # Late, since the hook comes here to index a changed file.
        from engrain.worker.agents.settings_files import effective

        client = module_of(agent, "settings").agent()
        if not among_servers:
            client = replace(client, servers_file=client.hooks_file or client.servers_file)
        self.seen.update([*(self.root / name for name in client.project_settings), *client.settings_files])
        return effective(client, self.root, *address)

    def with_imports(
        self, path: Path, named: Callable[[str], Iterable[str]], hops: int, chain: tuple[Path, ...] = ()
    ) -> Iterator[Path]:
        """`path`, then the files that it imports, and theirs. `named` finds the imports in a text."""
        yield path
        chain = (*chain, real_path(path))
        for name in named(self.text(path)) if hops else ():
            wanted = Path(os.path.normpath(path.parent / os.path.expanduser(name.replace("\0", ""))))
            if self.is_own(path) and not (self.is_own(wanted) and is_inside(self.root, wanted)):
                continue
            if (
                self.files(wanted, "")
                and real_path(wanted) not in chain
                and self._followed[real_path(wanted)] < _MOST_COPIES
            ):
                self._followed[real_path(wanted)] += 1
                yield from self.with_imports(wanted, named, hops - 1, chain)


def once_each(loads: Iterable[Load]) -> Iterator[Load]:
    """For an agent that knows a file again under another name."""
    known: dict[Path, Load] = {}
    for load in loads:
        first = known.setdefault(real_path(load.path), load)
        if (load.limit, not load.on_demand) > (first.limit, not first.on_demand):
            known[real_path(load.path)] = load
    return iter(known.values())


def globs_in(scope: str) -> tuple[str, ...]:
    """The patterns of a front matter field that limits a file to certain others. None for all."""
    items = regex(r"(?>\{[^{}]*+\}|[^\s,\"'\[\]{])++").findall(scope)
    return () if {"**", "**/*"} & set(items) else tuple(item for item in items if item != "-")
