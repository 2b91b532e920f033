"""A planned change to one file. Targets and sources plan edits; only `worker.decisions` writes them."""

import difflib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from engrain.core.errors import EngrainError
from engrain.core.files import byte_order_mark, decode, inside, read_bytes

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# Claude Code's own instructions, which are never written.
_PROTECTED_NAMES = ("claude.md", "claude.local.md")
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
    planned[real] = after
    return Edit(real, before, after, style, None if blank is None else blank.encode(), lock, private, shown)


@contextmanager
def one_after_another() -> Iterator[None]:
    """Inside this, each edit is planned on what the one before it leaves, so numbering carries on."""
    token = _PLANNED.set({})
    try:
        yield
    finally:
        _PLANNED.reset(token)


def writable(root: Path, path: Path) -> Path:
    """Where a write to `path` would land, refused if that is outside `root` or is CLAUDE.md."""
    real = inside(root, path)
    behind_links = {(root / name).resolve() for name in ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")}
    if real.name.lower() in _PROTECTED_NAMES or real in behind_links:
        raise EngrainError(
            f"{path} is the same file as CLAUDE.md, which engrain never writes.", "Choose another target."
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
    mark, encoding = byte_order_mark(data)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    try:
        text = data[len(mark) :].decode(encoding, errors)
    except UnicodeDecodeError:
        raise EngrainError("A UTF-16 file ends in half a character.", "Save it again as UTF-8.") from None
    if "\r" not in text:
        return mark + change(text).encode(encoding, errors)
    old = split_lines(text)
    plain = [line.replace("\r\n", "\n").replace("\r", "\n") for line in old]
    new = split_lines(change("".join(plain)))
    usual = max(("\r\n", "\n", "\r"), key=lambda end: sum(ln[len(ln.rstrip("\r\n")) :] == end for ln in old))
    lines = [line.replace("\n", usual) for line in new]
    for start, new_start, size in difflib.SequenceMatcher(None, plain, new).get_matching_blocks():
        lines[new_start : new_start + size] = old[start : start + size]
    return mark + "".join(lines).encode(encoding, errors)


def split_lines(text: str) -> list[str]:
    """Lines with their ends. Unlike str.splitlines, U+2028 and form feeds stay inside a line."""
    return _LINE.findall(text)


def append_paragraph(text: str, paragraph: str) -> str:
    """Add `paragraph` at the end, after a blank line."""
    if text and not text.endswith("\n"):
        text += "\n"
    return text + ("\n" if text and not text.endswith("\n\n") else "") + paragraph.rstrip("\n") + "\n"
