"""What every agent's transcript comes down to: prompts, commands and edits, and the observations in them."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from engrain.core import clock
from engrain.core.model import Observation, Type, Voice
from engrain.core.text import digest
from engrain.worker.sessions.authors import is_own_model_call, typed_text
from engrain.worker.sessions.fixes import spelled
from engrain.worker.sessions.incidents import Commands, Incident, Run, storable
from engrain.worker.sessions.preferences import Preference, preference_in
from engrain.worker.sources.base import Line, Reading, own_key

Record = dict[str, Any]

NOT_NEEDED = "neither a prompt nor a command"
MACHINE_TEXT = "not written by a person"
CANCELLED = "a command that was refused or did not finish"
OTHER_PROJECT = "work in another project"
UNKNOWN = "an unknown kind of record"
_OWN_CALL = "a model call by engrain"
_REPEATED = "said earlier in the session"

_MOST_CALLS = 20  # Commands still awaiting their result.
_MOST_PREFERENCES = 100
_UNKNOWN_BEFORE_WARNING = 10
_MISSHAPEN_BEFORE_WARNING = 3

_decode = json.JSONDecoder(strict=False).decode


class Session:
    """One pass over one transcript. What the next pass needs is kept in `state`.

    The methods for events return the reason why one gave no observation, or None if it gave one.
    """

    def __init__(self, reading: Reading, client: str) -> None:
        self.state = reading.state
        self.calls: dict[str, Record] = self.state.setdefault("calls", {})
        self.owns = cache(reading.project.owns)
        self._reading = reading
        self._client = client
        self._commands = Commands(self.state.get("commands", {}))
        self._added: dict[str, Observation] = {}

    @property
    def awaits_fix(self) -> bool:
        return bool(self._commands.open)

    def read(
        self,
        lines: Sequence[Line],
        matters: Callable[[bytes, "Session"], bool],
        take: Callable[[Record, "Session"], str | None],
    ) -> None:
        """Give `take` each record that `matters`. Most bytes are file contents and replies, never parsed."""
        skipped = 0
        for number, line in lines:
            # Until something is understood, every record is looked at, to notice a changed format.
            if "understood" in self.state and not matters(line, self) and line.endswith((b"}", b"}\n")):
                skipped += 1
            else:
                self._read_line(number, line, take)
        if skipped:
            self._reading.ignore(NOT_NEEDED, skipped)
        self._finish()

    def enter(self, session: str, *, main: bool, folder: str | None) -> bool:
        """Note whose work the next events are, and return whether it is this project's."""
        if folder is not None:
            self.state["ours"] = self.owns(folder)
        self.state.update(session=session, main=main)
        return bool(self.state.get("ours"))

    def prompted(self, id_: str, text: str, time: str, *, by_person: bool = True) -> str | None:
        """A turn in the user's role. `by_person` is False if the record itself says otherwise."""
        if by_person and is_own_model_call(text):
            self.state["own_call"] = True
            return _OWN_CALL
        self._note_activity(time)
        typed = typed_text(text) if by_person and self.state["main"] else ""
        if not typed:
            return MACHINE_TEXT
        return self.stated(id_, preference_in(typed), time)

    def stated(self, id_: str, preference: Preference | None, time: str) -> str | None:
        if preference is None:
            return "a prompt with no lasting lesson"
        said: list[str] = self.state.setdefault("said", [])
        mark = digest(preference.text, 10)
        if mark in said:
            return _REPEATED
        said[:] = [*said, mark][-_MOST_PREFERENCES:]
        voice = Voice.REQUEST if preference.requested else Voice.OVERHEARD
        self._add(f"{id_} {mark}", time, Observation(Type.CORRECTION, text=preference.text, voice=voice))
        return None

    def called(self, call_id: str, command: str, **details: Any) -> str:
        """A command has started; its result comes in a later record."""
        self.calls[call_id] = {"command": command, **details}
        if len(self.calls) > _MOST_CALLS:
            del self.calls[next(iter(self.calls))]
        return "the start of a command"

    def ran(self, run: Run) -> str | None:
        self._note_activity(run.time)
        incidents = self._commands.ran(run)
        for incident in incidents:
            self._add(incident.id, incident.time, _as_observation(incident))
        return None if incidents else "a command with no new environment error"

    def edited(self) -> str:
        self._commands.edited()
        return NOT_NEEDED

    def _read_line(self, number: int, line: bytes, take: Callable[[Record, "Session"], str | None]) -> None:
        if "own_call" in self.state:
            self._reading.ignore(_OWN_CALL)
            return
        try:
            record = _decode(line.decode(errors="replace"))
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            self._reading.reject(number, line, "not a JSON object")
            return
        try:
            reason = take(record, self)
        except (LookupError, TypeError, AttributeError, ValueError, RecursionError):
            # Readers take fields as they expect them, so this is where a changed shape arrives.
            self._reading.reject(number, line, f"not in the shape of a {self._client} record")
            self._count("misshapen")
            return
        if reason == UNKNOWN and "understood" not in self.state:
            self._count("unknown")
        if reason:
            self._reading.ignore(reason)

    def _count(self, name: str) -> None:
        self.state[name] = self.state.get(name, 0) + 1

    def _note_activity(self, time: str) -> None:
        self.state["understood"] = True
        if self.state["main"] and self.state["session"] not in self._reading.sessions:
            self._reading.sessions[self.state["session"]] = (
                _moment(self.state.setdefault("began", time)) or clock.now()
            )

    def _add(self, id_: str, time: str, observation: Observation) -> None:
        """An error is added as soon as it is seen, since the file may end there, and again with its fix."""
        observation.key = own_key(id_)
        observation.session = self.state["session"]
        observation.timestamp = _moment(time)
        if earlier := self._added.get(id_):
            self._reading.observations.remove(earlier)
            self._reading.ignore("an error whose fix came later")
        self._added[id_] = observation
        self._reading.add(observation)

    def _finish(self) -> None:
        for call in self.calls.values():
            call["command"] = storable(call["command"])
        self.state["commands"] = self._commands.saved()
        lost = "understood" not in self.state and self.state.get("unknown", 0) >= _UNKNOWN_BEFORE_WARNING
        if lost or self.state.get("misshapen", 0) >= _MISSHAPEN_BEFORE_WARNING:
            self._reading.warning = (
                f"{self._client} seems to have changed its transcript format, so lessons may be missed. "
                "Upgrade engrain."
            )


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


def _as_observation(incident: Incident) -> Observation:
    return Observation(
        Type.ERROR,
        command=spelled(incident.step),
        error=incident.failure.line,
        resolution=incident.resolution,
    )


def _moment(time: str) -> datetime | None:
    try:
        return clock.parse_time(time)
    except ValueError:
        return None
