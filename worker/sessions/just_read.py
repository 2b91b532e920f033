"""The commands in the transcripts that this process has read whole, so that a replay need not parse them too.

They are not redacted, and so stay in memory.
"""

import os
from pathlib import Path
from sys import getsizeof
from typing import NamedTuple

from engrain.core.model import Project
from engrain.core.source import Reading
from engrain.worker.ingest.stretches import stamp_of
from engrain.worker.sessions.events import Command

Ran = tuple[Command, str]  # With its session.

_COMMAND_BYTES = 300  # Apart from its line and its output.


class _File(NamedTuple):
    stamp: str
    commands: list[Ran]


class JustRead:
    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._files: dict[tuple[tuple[Path, ...], Path], _File] = {}

    def note(self, reading: Reading, commands: list[Ran], *, from_start: bool) -> None:
        """The next stretch of a file. One that does not fit is forgotten whole."""
        key = (reading.project.roots, reading.path)
        file = self._files.pop(key, None)
        if from_start:
            file = _File(_stamp(reading.path), [])
        if file and file.stamp:
            self._room -= sum(_COMMAND_BYTES + getsizeof(c.line) + getsizeof(c.output) for c, _ in commands)
            if self._room >= 0:
                file.commands.extend(commands)
                self._files[key] = file

    def commands(self, project: Project, path: Path) -> list[Ran] | None:
        """None unless the file is as it was when we began to read it."""
        file = self._files.get((project.roots, path))
        return file.commands if file and file.stamp == _stamp(path) else None


def _stamp(path: Path) -> str:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return ""


JUST_READ = JustRead(64 << 20)
