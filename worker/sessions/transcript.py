"""One pass over one transcript: its lines become events, through the reader of the agent that wrote it."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from engrain.core import clock
from engrain.core.gates import STOP_MARK
from engrain.core.source import Line, Reading
from engrain.worker.sessions.authors import is_own_model_call, typed_command, typed_text
from engrain.worker.sessions.events import Command, Event, Prompt, ToolError

Record = dict[str, Any]
Taken = Iterator[Event | str]  # A record's events, or the reason why it has none.

NOT_NEEDED = "neither a prompt nor a command"
MACHINE_TEXT = "not written by a person"
CANCELLED = "a command that was refused or did not finish"
OTHER_PROJECT = "work in another project"
IMPORTED = "a copy of another agent's session"
UNKNOWN = "an unknown kind of record"
_OWN_CALL = "a model call by engrain"
_OWN_STOP = "a command that a gate stopped"

_MOST_CALLS = 20  # Calls still awaiting their result.
_UNKNOWN_BEFORE_WARNING = 10
_MISSHAPEN_BEFORE_WARNING = 3
_SUBJECTS = ("file_path", "filePath", "notebook_path", "path", "skill", "url", "pattern")

_BULK_BYTES = 128 << 10  # More than the daemon reads at once.

_decode = json.JSONDecoder(strict=False).decode


@dataclass(frozen=True)
class Reader:
    """How one agent writes its transcripts."""

    client: str
    # Whether a line is worth parsing. Most bytes are file contents, which never are.
    matters: Callable[[bytes, "Transcript"], bool]
    take: Callable[[Record, "Transcript"], Taken]


class Transcript:
    """What a reader knows between records. What the next pass needs is kept in `state`.

    Prompts, commands and rejections always come. Replies and other tools come only `in_full`, and edits
    also while `wants_edits`.
    """

    def __init__(self, reader: Reader, reading: Reading, *, in_full: bool = False) -> None:
        self.in_full = self.wants_edits = in_full
        self.path, self.state = reading.path, reading.state
        self.calls: dict[str, Record] = self.state.setdefault("calls", {})
        self.owns = cache(reading.project.owns)
        self._reader, self._reading = reader, reading

    @property
    def session(self) -> str:
        return str(self.state["session"])

    def events(self, lines: Sequence[Line]) -> Iterator[list[Event]]:
        """The events of each line that has some. The other lines are counted as ignored or malformed."""
        skipped, matters, state = 0, self._reader.matters, self.state
        parse = _bulk_parser() if sum(len(line) for _, line in lines) > _BULK_BYTES else _parse
        for number, line in lines:
            # Until something is understood, every record is looked at, to notice a changed format.
            if "understood" in state and not matters(line, self) and line.endswith((b"}", b"}\n")):
                skipped += 1
            elif events := self._events_in(number, line, parse):
                yield events
        if skipped:
            self._reading.ignore(NOT_NEEDED, skipped)
        self._warn_of_drift()
        self._note_if_unreadable()

    def enter(self, session: str, *, main: bool, folder: str | None) -> bool:
        """Note whose work the next events are, and return whether it is this project's."""
        if folder is not None:
            self.state["ours"] = self.owns(folder)
        self.state.update(session=session, main=main)
        return bool(self.state.get("ours"))

    def prompt(
        self, id_: str, turn: str, time: str, *, by_person: bool = True, headless: bool = False
    ) -> Prompt | str:
        """A turn in the user's role. `by_person` is False if the record itself says otherwise."""
        if by_person and is_own_model_call(turn):
            self.state["own_call"] = True
            return _OWN_CALL
        self.note_activity(time)
        if not (by_person and self.state["main"]):
            return MACHINE_TEXT
        # Later prompts of a headless session come from someone who resumed it, or from a front end.
        scripted = headless and "prompted" not in self.state
        self.state["prompted"] = True
        if command := typed_command(turn):
            return Prompt(id_, time, command, is_command=True, scripted=scripted)
        typed = typed_text(turn)
        return Prompt(id_, time, typed, scripted=scripted) if typed else MACHINE_TEXT

    def await_result(self, call_id: str, command: str, **details: Any) -> str:
        """A call has started; its result comes in a later record."""
        self.calls[call_id] = {"command": command, **details}
        if len(self.calls) > _MOST_CALLS:
            del self.calls[next(iter(self.calls))]
        return "the start of a command"

    def note_activity(self, time: str) -> None:
        self.state.update(understood=True, last=time)
        if self.state["main"] and self.session not in self._reading.sessions:
            self._reading.sessions[self.session] = moment(self.state.setdefault("began", time)) or clock.now()

    def _events_in(self, number: int, line: bytes, parse: Callable[[bytes], object]) -> list[Event]:
        if "own_call" in self.state:
            self._reading.ignore(_OWN_CALL)
            return []
        if not isinstance(record := parse(line), dict):
            self._reading.reject(number, line, "not a JSON object")
            self._count("broken")
            return []
        try:
            taken = [_OWN_STOP if _is_own_stop(one) else one for one in self._reader.take(record, self)]
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
            # Readers take fields as they expect them, so this is where a changed shape arrives.
            self._reading.reject(number, line, f"not in the shape of a {self._reader.client} record")
            self._count("misshapen")
            return []
        if events := [event for event in taken if not isinstance(event, str)]:
            return events
        if "understood" not in self.state:
            self._count("unknown" if taken == [UNKNOWN] else "known")
        self._reading.ignore(str(taken[0]) if taken else NOT_NEEDED)
        return []

    def _count(self, name: str) -> None:
        self.state[name] = self.state.get(name, 0) + 1

    def _note_if_unreadable(self) -> None:
        """A session in which nothing was said is empty. One of which we can make nothing is counted."""
        state = self.state
        is_foreign = "unknown" in state and "known" not in state
        is_faulty = is_foreign or "broken" in state or "misshapen" in state or self._reading.warning
        state["unreadable"] = bool(is_faulty) and "understood" not in state and state.get("ours", True)

    def _warn_of_drift(self) -> None:
        lost = "understood" not in self.state and self.state.get("unknown", 0) >= _UNKNOWN_BEFORE_WARNING
        if lost or self.state.get("misshapen", 0) >= _MISSHAPEN_BEFORE_WARNING:
            self._reading.warning = (
                f"{self._reader.client} seems to have changed its transcript format, so lessons may be "
                "missed. Upgrade engrain."
            )


def _parse(line: bytes) -> object:
    """Clients cut output in the middle of a character, and the rest of such a record still counts."""
    try:
        return _decode(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _bulk_parser() -> Callable[[bytes], object]:
    """Three times as fast, but strict, and 3 MB that the daemon does without."""
    from pydantic_core import from_json

    def parse(line: bytes) -> object:
        try:
            return from_json(line, cache_strings="keys")
        except ValueError:
            return _parse(line)

    return parse


def _is_own_stop(event: Event | str) -> bool:
    if isinstance(event, Command):
        return event.failed and STOP_MARK in event.output[:300]
    return isinstance(event, ToolError) and STOP_MARK in event.error


def text_of(content: Any) -> str:
    """The text of a message, which every client writes either as a string or as a list of parts."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        raise TypeError("content is neither text nor a list")
    return "\n".join(part if isinstance(part, str) else part.get("text", "") for part in content)


def string(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError("not text")
    return value


def time_of(record: Record) -> str:
    return str(record.get("timestamp", ""))[:40]


def tool_call(tool: str, arguments: Record) -> str:
    """A tool's name, with the one argument that says what it was used on."""
    subject = next((value for name in _SUBJECTS if isinstance(value := arguments.get(name), str)), "")
    return f"{tool} {subject}".strip()


def moment(time: str) -> datetime | None:
    try:
        return clock.parse_time(time)
    except ValueError:
        return None
