"""One file through its source, from where the last read stopped or, if it was rewritten, from the start."""

import io
import os
import time
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from engrain.core.files import open_regular, read_text
from engrain.core.model import Project
from engrain.core.parsing import MAX_ENTRY_BYTES
from engrain.core.scrub import safe
from engrain.core.source import Reading, Source
from engrain.db.cursors import Cursor
from engrain.worker.ingest import tail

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


def stretches(project: Project, source: Source, cursor: Cursor) -> Iterator[Stretch]:
    path = Path(cursor.path)
    with open_regular(path) as file:
        status = os.fstat(file.fileno())
        settled = abs(time.time_ns() - status.st_ctime_ns) > _SETTLE_NANOSECONDS
        start = Cursor(cursor.project_id, cursor.source, cursor.path, inode=str(status.st_ino))
        stamp = stamp_of(status) if settled else ""
        if source.read_text:
            reading = Reading(project, path)
            source.read_text(read_text(path) or "", reading)
            yield Stretch(reading, replace(_after(start, reading), stamp=stamp), from_start=True, first=True)
        elif tail.needs_decoding(file):
            decoded = io.BytesIO((read_text(path) or "").encode())
            for step in _line_passes(project, source, start, decoded, from_start=True):
                yield replace(step, cursor=replace(step.cursor, stamp=stamp if _at_end(decoded) else ""))
        else:
            verified = cursor.offset <= status.st_size and cursor.fingerprint == tail.fingerprint(
                file, cursor.offset
            )
            emptied = cursor.fingerprint == tail.EMPTIED
            if verified:
                start = replace(cursor, inode=start.inode, stamp="", problem=None)
            for step in _line_passes(project, source, start, file, from_start=not verified):
                last = file.tell() >= status.st_size
                # An interrupted re-read starts over, and an empty file may be a rewrite caught halfway.
                trusted = verified or ((last or emptied) and step.cursor.offset > 0)
                mark = tail.fingerprint(file, step.cursor.offset) if trusted else None
                after = replace(step.cursor, fingerprint=mark, stamp=stamp if last else "")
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


def _at_end(file: io.BytesIO) -> bool:
    return file.tell() >= file.getbuffer().nbytes


def _after(cursor: Cursor, reading: Reading) -> Cursor:
    ignored = dict(reading.ignored + Counter(cursor.ignored))
    return replace(
        cursor, state=reading.state, ignored=ignored, warning=reading.warning and safe(reading.warning)
    )


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
