"""Reading the complete lines of a file that others are still writing."""

import codecs
import hashlib
import io
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import BinaryIO

import webencodings

from engrain.core.source import Line

_BLOCK_BYTES = 2 << 20
_FULLY_CHECKED_BYTES = 1 << 20
_EDGE_BYTES = 32 << 10

# In a cursor: engrain itself emptied the file, so all that comes is new.
EMPTY_FINGERPRINT = hashlib.sha256().hexdigest()
# In a cursor: someone else did, so what comes may be new or may be put back.
EMPTIED = "emptied"


@dataclass
class LineBlock:
    """Consecutive lines, and the position just after them."""

    offset: int
    line: int
    lines: list[Line] = field(default_factory=list)
    oversized: list[Line] = field(default_factory=list)  # Only the start of each.


def fingerprint(file: BinaryIO, offset: int) -> str:
    """Identifies the bytes before `offset`: all of a small file, both ends of a large one."""
    spans = [(0, offset)]
    if offset > _FULLY_CHECKED_BYTES:
        spans = [(0, _EDGE_BYTES), (offset - _EDGE_BYTES, _EDGE_BYTES)]
    if isinstance(file, io.BytesIO):
        content = b"".join(file.getbuffer()[start : start + size] for start, size in spans)
    else:
        content = b"".join(os.pread(file.fileno(), size, start) for start, size in spans)
    return hashlib.sha256(content).hexdigest()


def runs(file: BinaryIO, offset: int, line: int, longest: int) -> Iterator[LineBlock]:
    """The lines from `offset` on, a few megabytes at a time. A half-written last line is left for later."""
    file.seek(offset)
    if offset == 0:
        offset = file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
    run = LineBlock(offset, line)
    while data := file.readline(longest + 1):
        size, ended = len(data), data[-1] == 10
        if size > longest and not ended:
            rest = _skip_line(file)
            if rest is None:
                break
            size, ended = size + rest, True
            run.oversized.append((run.line + 1, data[:1000]))
        elif not ended and not _is_whole(data):
            break
        elif not data.isspace():
            run.lines.append((run.line + 1, data))
        run.offset += size
        run.line += ended
        if run.offset - offset >= _BLOCK_BYTES:
            yield run
            offset, run = run.offset, LineBlock(run.offset, run.line)
    yield run


def needs_decoding(file: BinaryIO) -> bool:
    """Whether its lines do not end in the byte 10: UTF-16, or carriage returns alone."""
    start = os.pread(file.fileno(), 1 << 16, 0)
    encoding = webencodings.decode(start[:4], "utf-8")[1]
    return encoding.name != "utf-8" or (b"\r" in start[:-1] and b"\n" not in start)


def _skip_line(file: BinaryIO) -> int | None:
    """Move past the end of the line without holding it. None if it has no end yet."""
    skipped = 0
    while data := file.readline(_BLOCK_BYTES):
        skipped += len(data)
        if data.endswith(b"\n"):
            return skipped
    return None


def _is_whole(data: bytes) -> bool:
    """Editors save without a final newline, and no part of a JSON object is an object itself."""
    if not data.rstrip().endswith(b"}"):
        return False
    try:
        return isinstance(json.loads(data.decode(errors="replace"), strict=False), dict)
    except (ValueError, RecursionError):
        return False
