"""What a source is. A source finds files and turns their content into observations; `worker.ingest`
does the reading, redacting and storing."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from engrain.core.edits import Edit
from engrain.core.files import inside, is_inside
from engrain.core.model import Observation, Project
from engrain.core.text import digest

Line = tuple[int, bytes]  # Its number, and UTF-8 bytes. Never blank, never half written.


class Status(NamedTuple):
    stamp: str  # While it holds, there is nothing new.
    size: int  # In bytes, roughly.
    inode: str = ""


class Affected(NamedTuple):
    """What a change at one path means for one project."""

    files: Sequence[str] = ()  # To read, spelled as `find` does.
    folders: Sequence[str] = ()  # To watch from now on, existing or not.


@dataclass(frozen=True)
class Malformed:
    key: str  # A hash of the content, so that a bad line counts once however often it is read.
    line: int
    reason: str


@dataclass
class Reading:
    """What one pass over a file, or over its newest lines, found.

    Every entry ends up in `add`, `ignore` or `reject`.
    """

    project: Project
    path: Path
    # Carried from one pass over a growing file to the next, as JSON. It is stored: keep it small, and
    # put only redacted, clipped text in it.
    state: dict[str, Any] = field(default_factory=dict)
    observations: list[Observation] = field(default_factory=list)
    ignored: Counter[str] = field(default_factory=Counter)
    malformed: list[Malformed] = field(default_factory=list)
    sessions: dict[str, datetime] = field(default_factory=dict)  # Each session seen, and when it began.
    warning: str | None = None  # Shown in `status`, for instance when the format has drifted.

    def add(self, observation: Observation) -> None:
        """Keep an observation. Its `key` must be `own_key` or `content_key` of its entry."""
        self.observations.append(observation)

    def take(self, result: Observation | str) -> None:
        """An observation, or the reason to ignore its entry."""
        if isinstance(result, str):
            self.ignore(result)
        else:
            self.add(result)

    def ignore(self, reason: str, count: int = 1) -> None:
        self.ignored[reason] += count

    def reject(self, line: int, content: bytes | str, reason: str) -> None:
        text = content.decode(errors="replace") if isinstance(content, bytes) else content
        self.malformed.append(Malformed(digest(text.strip()), line, reason))


def own_key(*parts: str) -> str:
    """The key of an entry that can be told from all others. However often it is seen, it is stored once."""
    return "=" + digest("\0".join(parts))


def content_key(*parts: str) -> str:
    """The key of an entry known only by its unchanging fields. Identical entries each count."""
    return "#" + digest("\0".join(parts))


def is_own_key(key: str) -> bool:
    return key[:1] == "="


class Verdict(StrEnum):
    APPROVED = "approved"
    DISMISSED = "dismissed"
    DOCUMENTED = "documented"
    DRAINED = "drained"  # Stored but undecided: moved out of a queue that would otherwise fill up.
    RESET = "reset"  # The person cleared what was pending.


@dataclass(frozen=True)
class Outcome:
    """What became of some of a source's observations."""

    verdict: Verdict
    observations: Sequence[Observation]
    now: datetime
    title: str = ""
    written: Sequence[Edit] = ()  # For an approval: the edits that write the rule.
    clutter: Collection[str] = ()  # When draining: ignored and malformed lines that should go too.


@dataclass(frozen=True)
class Source:
    """One format. Exactly one of `read_lines` and `read_text` is set."""

    name: str
    # The project's files in this format that exist now.
    find: Callable[[Project], Iterable[Path]]
    # The folders in which those files appear, existing or not. They are watched without recursion.
    folders: Callable[[Project], Iterable[Path]]
    # For files that grow by lines: called with each run of new ones.
    read_lines: Callable[[Sequence[Line], Reading], None] | None = None
    # For a queue in whose folders others write much: whether an entry of this name may matter.
    heeds: Callable[[str], bool] = lambda name: True
    # For sources with many files: what a change to one file or subfolder in `folders` affects, worked out
    # without looking at the others. None if only `find` can tell.
    affected: Callable[[Project, Path], Affected | None] | None = None
    # For `read_lines`, where they are not kept as lines: the lines of a path, or None if it holds its own.
    as_lines: Callable[[Path], bytes | None] | None = None
    # For paths that name rows in a database rather than files: the status of each of these that exists.
    statuses: Callable[[Collection[str]], dict[str, Status]] | None = None
    # For files that are rewritten whole. Raises EngrainError if the file does not parse.
    read_text: Callable[[str, Reading], None] | None = None
    # The edits that tell the producer about an outcome: queue clean-up, archives, marks.
    settle: Callable[[Project, Outcome], list[Edit]] | None = None
    target: str | None = None  # Where a candidate made of this source alone goes by default.
    transcript: bool = False  # Read only with the project's consent to transcripts.
    # The producer's own ban: the subjects in a text on which no rule may be drafted from its entries.
    banned: Callable[[str], list[str]] | None = None
    quotable: bool = True  # Whether a rule may repeat one of its prompts word for word.
    cap: int | None = None  # The number of lines at which the producer starts dropping entries.
    # Housekeeping on files that are ours, given the paths of those that are stored to their last byte.
    tidy: Callable[[Project, Collection[Path]], None] | None = None
    # The file that switches the producer on, and its content, for `enable --<name>`.
    switch: Callable[[Project, datetime], tuple[Path, str]] | None = None

    def require_readable(self, project: Project, path: Path) -> None:
        """A file among the project's may have come by git, so a link must not lead the read elsewhere."""
        homes = [] if self.transcript else [root for root in project.roots if path.is_relative_to(root)]
        if homes and not any(is_inside(root, path) for root in project.roots):
            inside(homes[0], path)
