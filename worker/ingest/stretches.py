"""One file through its source, from where the last read stopped or, if it was rewritten, from the start."""

import io
import os
import time
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from pathlib import Path
from typing import BinaryIO

from engrain.core.files import open_regular, read_text
from engrain.core.model import Project
from engrain.core.parsing import MAX_ENTRY_BYTES
from engrain.core.scrub import safe
from engrain.core.source import Reading, Source, Status
from engrain.db.cursors import Cursor
from engrain.worker.ingest import tail
from engrain.worker.ingest.compressed import COMPRESSED, decompressed

MAX_TRANSCRIPT_LINE_BYTES = 64 << 20
# A file changed this recently may change again without its times moving.
_SETTLE_NANOSECONDS = 50_000_000


@dataclass(frozen=True)
class Stretch:
    reading: Reading
    cursor: Cursor  # The position after it.
    from_start: bool  # Part of reading the file again, so its entries may be stored already.
    first: bool
    after_emptying: bool = False


def stretches(project: Project, source: Source, cursor: Cursor, *, once: bool = False) -> Iterator[Stretch]:
    """`once`: nobody will read on from here, so the cursors need no fingerprint, which is slow to take."""
    path = Path(cursor.path)
    if source.statuses and source.as_lines:
        for status in source.statuses([cursor.path]).values():
            rows = io.BytesIO(source.as_lines(path) or b"")
            yield from _new_lines(project, source, cursor, rows, status, once)
        return
    source.require_readable(project, path)
    with open_regular(path) as file:
        found = os.fstat(file.fileno())
        settled = abs(time.time_ns() - found.st_ctime_ns) > _SETTLE_NANOSECONDS
        status = Status(stamp_of(found) if settled else "", found.st_size, str(found.st_ino))
        start = Cursor(cursor.project_id, cursor.source, cursor.path, inode=status.inode)
        if source.read_text:
            reading = Reading(project, path)
            source.read_text(read_text(path) or "", reading)
            after = replace(_after(start, reading), stamp=status.stamp)
            yield Stretch(reading, after, from_start=True, first=True)
        elif source.as_lines and (lines := source.as_lines(path)) is not None:
            yield from _all_lines(project, source, start, io.BytesIO(lines), status)
        elif path.suffix == COMPRESSED:
            with decompressed(file, path) as plain:
                yield from _all_lines(project, source, start, plain, status)
        elif tail.needs_decoding(file):
            yield from _all_lines(
                project, source, start, io.BytesIO((read_text(path) or "").encode()), status
            )
        else:
            yield from _new_lines(project, source, cursor, file, status, once)


def _all_lines(
    project: Project, source: Source, start: Cursor, file: BinaryIO, status: Status
) -> Iterator[Stretch]:
    """A place in what was unpacked is no place in the file, so it is read whole whenever it changes."""
    for step, following in pairwise(chain(_line_passes(project, source, start, file, True), [None])):
        assert step
        yield step if following else replace(step, cursor=replace(step.cursor, stamp=status.stamp))


def _new_lines(
    project: Project, source: Source, cursor: Cursor, file: BinaryIO, status: Status, once: bool
) -> Iterator[Stretch]:
    size = file.seek(0, os.SEEK_END) if source.statuses else status.size
    verified = cursor.offset <= size and cursor.fingerprint == tail.fingerprint(file, cursor.offset)
    emptied = cursor.fingerprint == tail.EMPTIED
    start = Cursor(cursor.project_id, cursor.source, cursor.path, inode=status.inode)
    if verified:
        start = replace(cursor, inode=status.inode, stamp="", problem=None)
    for step in _line_passes(project, source, start, file, from_start=not verified):
        last = file.tell() >= size
        # An interrupted re-read starts over, and an empty file may be a rewrite caught halfway.
        trusted = verified or ((last or emptied) and step.cursor.offset > 0)
        mark = tail.fingerprint(file, step.cursor.offset) if trusted and not once else None
        after = replace(step.cursor, fingerprint=mark, stamp=status.stamp if last else "")
        if emptied and step.cursor.offset == 0:
            after = replace(after, fingerprint=tail.EMPTIED)
        yield replace(step, cursor=after, after_emptying=emptied)


def _line_passes(
    project: Project, source: Source, cursor: Cursor, file: BinaryIO, from_start: bool
) -> Iterator[Stretch]:
    assert source.read_lines
    longest = MAX_TRANSCRIPT_LINE_BYTES if source.transcript else MAX_ENTRY_BYTES
    for number, run in enumerate(tail.runs(file, cursor.offset, cursor.line, longest)):
        reading = Reading(project, Path(cursor.path), state=deepcopy(cursor.state), warning=cursor.warning)
        for line, start in run.oversized:
            reading.reject(line, start, f"the line is longer than {longest >> 20} MB")
        if run.lines:
            source.read_lines(run.lines, reading)
        cursor = replace(_after(cursor, reading), offset=run.offset, line=run.line)
        yield Stretch(reading, cursor, from_start, first=number == 0)


def _after(cursor: Cursor, reading: Reading) -> Cursor:
    ignored = dict(reading.ignored + Counter(cursor.ignored))
    return replace(
        cursor, state=reading.state, ignored=ignored, warning=reading.warning and safe(reading.warning)
    )


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
