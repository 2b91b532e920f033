"""A planned change to one file. Targets and sources plan edits; only `worker.decisions` writes them."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import webencodings

from engrain.core.errors import EngrainError
from engrain.core.files import MAX_FILE_BYTES, decode, inside, read_bytes, real_path, with_plain_ends

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# Claude Code's own instructions, which are never written.
_PROTECTED_NAMES = ("claude.md", "claude.local.md")
# Text added to any other file behind a link could be run as a script, or read as settings.
_PROSE = re.compile(r"\.(?:md|mdc|markdown|\w*rules)$", re.IGNORECASE)
_PLANNED: ContextVar[dict[Path, bytes | None]] = ContextVar("planned")


class Style(StrEnum):
    """How a file is shared with others, and so how an edit meets their changes."""

    TEXT = "text"  # Shown as a diff, and refused if the file changed since. Undo keeps later hand edits.
    JSON = "json"  # Shown as a diff too, but merged item by item into what its producer wrote since.
    LINES = "lines"  # A queue or archive of independent lines, replaced by rename.
    APPENDED = "appended"  # Such lines, to which others append with no lock.


@dataclass(frozen=True)
class Edit:
    path: Path
    before: bytes | None  # None: the file does not exist.
    after: bytes | None  # None: delete it.
    style: Style = Style.TEXT
    blank: bytes | None = None  # What a file of ours holds with no rules; undo deletes it at that point.
    lock: Path | None = None  # A lock file, holding the time, that the producer honours.
    private: bool = False  # Holds unredacted originals: created for its owner alone.
    shown: bool = True  # False for housekeeping, such as queue clean-up: named but not shown as a diff.

    def reversed(self) -> "Edit":
        return replace(self, before=self.after, after=self.before)

    def diff(self) -> list[str]:
        """The change as unified diff lines, without the file header."""
        old, new = (split_lines(decode(data or b"")) for data in (self.before, self.after))
        return [line.rstrip("\n") for line in difflib.unified_diff(old, new, n=2)][2:]


def plan_edit(
    root: Path,
    path: Path,
    change: Callable[[str], str],
    *,
    blank: str | None = None,
    style: Style = Style.TEXT,
    lock: Path | None = None,
    private: bool = False,
    shown: bool = True,
    largest: int = MAX_FILE_BYTES,
) -> Edit:
    """Plan to pass the text of `path`, which must really lie inside `root`, through `change`.

    `change` sees plain line ends, and `blank` (or nothing) if the file is missing. The file keeps its
    encoding, and every line that `change` leaves alone keeps its bytes.
    """
    real = (writable if shown else unlinked)(root, path)
    planned = _PLANNED.get({})
    before = planned[real] if real in planned else read_bytes(real)
    start = (blank or "").encode() if before is None else before
    after: bytes | None = rewrite(start, change)
    if before is None and after == start:
        after = None
    if after and len(after) > max(largest, len(before or b"")):
        raise EngrainError(
            f"{path} would be larger than the {largest >> 20} MB that engrain reads of it.",
            "Move some of it elsewhere, or choose another target.",
        )
    planned[real] = after
    return Edit(real, before, after, style, None if blank is None else blank.encode(), lock, private, shown)


def changing(edits: Iterable[Edit]) -> list[Edit]:
    return [edit for edit in edits if edit.before != edit.after]


def where_readable(paths: Iterable[Path], plan: Callable[[Path], Edit]) -> list[Edit]:
    """The edits that change any of these files. One that cannot be read is left alone."""
    edits = []
    for path in paths:
        with suppress(EngrainError, OSError):
            edits.append(plan(path))
    return changing(edits)


@contextmanager
def one_after_another() -> Iterator[None]:
    """Inside this, each edit is planned on what the one before it leaves, so numbering carries on."""
    token = _PLANNED.set({})
    try:
        yield
    finally:
        _PLANNED.reset(token)


@contextmanager
def tentatively() -> Iterator[None]:
    """Later edits are not planned on those that are planned inside this."""
    token = _PLANNED.set(dict(_PLANNED.get({})))
    try:
        yield
    finally:
        _PLANNED.reset(token)


def planned_so_far() -> dict[Path, bytes]:
    """What the earlier edits of `one_after_another` leave in each file."""
    return {path: data or b"" for path, data in _PLANNED.get({}).items()}


def writable(root: Path, path: Path) -> Path:
    """Where a write to `path` would land, refused if that is outside `root`, CLAUDE.md, or a script."""
    real = inside(root, path)
    behind_links = {real_path(root / name) for name in ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")}
    if real.name.lower() in _PROTECTED_NAMES or real in behind_links:
        raise EngrainError(
            f"{path} is the same file as CLAUDE.md, which engrain never writes.", "Choose another target."
        )
    if real.name != path.name and not (_PROSE.search(path.name) and _PROSE.search(real.name)):
        raise EngrainError(
            f"{path} is a link to {real}, which is another kind of file.",
            "Put a real file there, or choose another target.",
        )
    return real


def unlinked(root: Path, path: Path) -> Path:
    """`writable`, for files that change with no diff shown: they must not be links at all."""
    if path.is_symlink():
        raise EngrainError(
            f"{path} is a link, so engrain will not change it.", "Put a real file or folder there."
        )
    return writable(root, path)


def rewrite(data: bytes, change: Callable[[str], str]) -> bytes:
    """Apply `change` to a file's text, keeping its encoding and each untouched line's own ending."""
    try:
        text, encoding = webencodings.decode(data, "utf-8", "surrogateescape")
        size = len(text.encode(encoding.name, "surrogateescape"))
    except UnicodeError:
        raise EngrainError("A UTF-16 file holds half a character.", "Save it again as UTF-8.") from None
    mark = data[: len(data) - size]
    return mark + _with_own_ends(text, change).encode(encoding.name, "surrogateescape")


def _with_own_ends(text: str, change: Callable[[str], str]) -> str:
    if "\r" not in text:
        return change(text)
    old = split_lines(text)
    plain = list(map(with_plain_ends, old))
    new = split_lines(change("".join(plain)))
    usual = max(("\r\n", "\n", "\r"), key=lambda end: sum(ln[len(ln.rstrip("\r\n")) :] == end for ln in old))
    lines = [line.replace("\n", usual) for line in new]
    for start, new_start, size in difflib.SequenceMatcher(None, plain, new).get_matching_blocks():
        lines[new_start : new_start + size] = old[start : start + size]
    return "".join(lines)


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike str.splitlines, U+2028 and form feeds stay inside a line."""
    return _LINE.findall(text)


def ended(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


def append_paragraph(text: str, paragraph: str) -> str:
    """Add `paragraph` at the end, after a blank line."""
    text = ended(text)
    return text + ("\n" if text and not text.endswith("\n\n") else "") + paragraph.rstrip("\n") + "\n"


def without_paragraph(lines: Sequence[str], span: range) -> str:
    """The text without these lines, and without the blank one that set them apart."""
    before, after = "".join(lines[: span.start]), "".join(lines[span.stop :])
    if not before:
        return after.removeprefix("\n")
    gap_is_ours = before.endswith("\n\n") and after[:1] in ("", "\n")
    return (before[:-1] if gap_is_ours else before) + after
