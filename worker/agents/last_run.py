"""For a gate's `unless_ran`: has the check succeeded since the last edit?

The hook has no time for the transcript readers, nor for whole files. So a file is searched from its end, and
only the lines that may settle the question are parsed.
"""

import mmap
import os
from time import sleep, time

from engrain.core.faults import may_hide_failure, names_a_fault
from engrain.core.gates import runs, sure_text
from engrain.core.quick_json import parse
from engrain.worker.agents import module_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from engrain.worker.agents.hook_events import HookEvent

# When a command that succeeded ran, its line and its output. For an edit, the line is None.
Call = tuple[str, str | None, str]

_OPENING = 1 << 20


class Backwards:
    """One transcript. An agent's `latest_calls` takes it and yields each `Call`, newest first."""

    def __init__(self, data: mmap.mmap, wanted: str) -> None:
        self._data, self._after = data, 0
        self.lacks_a_result = False
        # JSON may spell anything else with an escape.
        self._wanted = wanted.encode() if wanted.isascii() and "/" not in wanted else b""

    def opens_with(self, mark: bytes) -> bool:
        return self._data.find(mark, 0, _OPENING) >= 0

    def records(self, mark: bytes, *edit_marks: bytes) -> "Iterator[Any]":
        """The records that hold `mark`, and either the check's name or the mark of an edit."""
        data, start, cues = self._data, len(self._data), (self._wanted, *edit_marks)
        while (at := data.rfind(mark, 0, start)) >= 0:
            start, end = data.rfind(b"\n", 0, at) + 1, data.find(b"\n", at)
            line = data[start : end if end >= 0 else len(data)]
            if any(map(line.__contains__, cues)) and (record := parse(line)):
                self._after = start + len(line)
                yield record

    def later(self, *marks: bytes) -> "Any":
        """The first record that holds all of `marks`, after the one that `records` gave last."""
        data, end = self._data, self._after
        while (at := data.find(marks[0], end)) >= 0:
            end = data.find(b"\n", at) % (len(data) + 1)
            line = data[data.rfind(b"\n", 0, at) + 1 : end]
            if all(map(line.__contains__, marks)):
                return parse(line)
        self.lacks_a_result = True
        return None


def has_run(pattern: str, event: "HookEvent") -> bool:
    """Also true if the transcript cannot be read, since the command must then run."""
    hook = module_of(event.agent, "hook")
    try:
        if hasattr(hook, "stored_calls"):
            return _settled_by(pattern, hook.stored_calls(event.payload))[1]
        files = [event.transcript, *hook.other_transcripts(event.transcript, event.payload)]
        words = [_last_word(pattern, hook, path) for path in files]
        lag = getattr(hook, "WRITE_LAG_SECONDS", 0)
        is_busy = abs(time() - max(map(os.path.getmtime, files))) < 2 * lag
        if lag and (is_busy or any(lacks_a_result for *_, lacks_a_result in words)):
            sleep(lag)
            words = [_last_word(pattern, hook, path) for path in files]
        return max(words)[1]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return True


def _last_word(pattern: str, hook: "Any", path: str) -> tuple[str, bool, bool]:
    """The time of the file's last edit or good run, whether it was the run, and whether a result is due."""
    if not os.path.isfile(path):
        raise FileNotFoundError(path)
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        if not isinstance(parse(data.readline()), dict):
            raise ValueError("not a transcript")
        calls = Backwards(data, sure_text(pattern))
        return *_settled_by(pattern, hook.latest_calls(calls)), calls.lacks_a_result


def _settled_by(pattern: str, calls: "Iterable[Call]") -> tuple[str, bool]:
    for when, command, output in calls:
        if command is None or (runs(pattern, command) and not _failed_unseen(command, output)):
            return str(when), command is not None
    return "", False


def _failed_unseen(command: str, output: str) -> bool:
    """Most checks get by without the time that it takes to load the patterns."""
    if not (may_hide_failure(command) and names_a_fault(output)):
        return False
    from engrain.worker.sessions.failures import hides_failure

    return hides_failure(command, output)
