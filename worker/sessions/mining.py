"""The observations that need no model: failed commands with their fixes, and plainly stated preferences."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from engrain.core.model import Observation, Project, Type, Voice
from engrain.core.scrub import safe
from engrain.core.source import Line, Reading, Source, own_key
from engrain.core.text import digest
from engrain.worker.sessions.authors import typed_text
from engrain.worker.sessions.events import Command, Event, Prompt, Rejection, ToolUse
from engrain.worker.sessions.fixes import spelled
from engrain.worker.sessions.incidents import Incidents, storable
from engrain.worker.sessions.just_read import JUST_READ, Ran
from engrain.worker.sessions.preferences import LONGEST_LESSON, Preference, preference_in
from engrain.worker.sessions.starts import Start
from engrain.worker.sessions.transcript import CANCELLED, NOT_NEEDED, Reader, Transcript, moment

_MOST_PREFERENCES = 100

NO_LESSON = "a prompt with no lasting lesson"


@dataclass(frozen=True, kw_only=True)
class TranscriptSource(Source):
    reader: Reader
    # Every session that the agent has a record of. It reads no more of one than it takes to tell where.
    starts: Callable[[], Iterable[Start]]


def transcript_source(
    name: str,
    reader: Reader,
    find: Callable[[Project], Iterable[Path]],
    folders: Callable[[Project], Iterable[Path]],
    starts: Callable[[], Iterable[Start]],
    **more: Any,
) -> TranscriptSource:
    mine = partial(_mine, reader)
    return TranscriptSource(name, find, folders, mine, transcript=True, reader=reader, starts=starts, **more)


def keeping_commands(source: Source) -> Source:
    """The same source, which also leaves the commands of its files in `JUST_READ`."""
    if isinstance(source, TranscriptSource) and not source.statuses:
        return replace(source, read_lines=partial(_mine_and_keep, source.reader))
    return source


def preference_key(event_id: str, preference: Preference) -> str:
    return own_key(f"{event_id} {digest(preference.text, 10)}")


def _mine(reader: Reader, lines: Sequence[Line], reading: Reading) -> None:
    _Miner(Transcript(reader, reading), reading).read(lines)


def _mine_and_keep(reader: Reader, lines: Sequence[Line], reading: Reading) -> None:
    from_start = not reading.state
    miner = _Miner(Transcript(reader, reading), reading)
    miner.read(lines)
    JUST_READ.note(reading, miner.commands, from_start=from_start)


class _Miner:
    """Its methods for events return the reason why one gave no observation, or None if it gave one."""

    def __init__(self, transcript: Transcript, reading: Reading) -> None:
        self._transcript, self._reading, self._state = transcript, reading, reading.state
        self._incidents = Incidents(self._state.get("commands", {}))
        self._added: dict[str, Observation] = {}
        self.commands: list[Ran] = []

    def read(self, lines: Sequence[Line]) -> None:
        transcript = self._transcript
        transcript.wants_edits = bool(self._incidents.open)
        for events in transcript.events(lines):
            reasons = [self._take(event) for event in events]
            if all(reasons):
                self._reading.ignore(str(reasons[0]))
            transcript.wants_edits = bool(self._incidents.open)
        self._make_storable()

    def _take(self, event: Event) -> str | None:
        match event:
            case Command():
                return self._ran(event)
            case Prompt(is_command=False, scripted=True):
                # However often a script sends its text, that was said once, and nobody asked for a rule.
                preference = preference_in(event.text)
                return self._stated("", event.time, preference and preference._replace(requested=False))
            case Prompt(is_command=False):
                return self._stated(event.id, event.time, preference_in(event.text))
            case Rejection(feedback=""):
                return CANCELLED
            case Rejection():
                return self._stated(event.id, event.time, preference_in(event.feedback, correcting=True))
            case ToolUse(edits=True):
                self._incidents.edited()
        return NOT_NEEDED

    def _ran(self, command: Command) -> str | None:
        self._transcript.note_activity(command.time)
        self.commands.append((command, self._transcript.session))
        incidents = self._incidents.ran(command)
        for incident in incidents:
            failure = Observation(
                Type.ERROR,
                command=spelled(incident.step),
                error=incident.failure.line,
                resolution=incident.resolution,
            )
            self._add(own_key(incident.id), incident.time, failure)
        return None if incidents else "a command with no new environment error"

    def _stated(self, id_: str, time: str, preference: Preference | None) -> str | None:
        if preference is None:
            return NO_LESSON
        said: list[str] = self._state.setdefault("said", [])
        mark = digest(preference.text, 10)
        if mark in said:
            return "said earlier in the session"
        said[:] = [*said, mark][-_MOST_PREFERENCES:]
        voice = Voice.REQUEST if preference.requested else Voice.OVERHEARD
        stated = Observation(Type.CORRECTION, text=preference.text, voice=voice)
        self._add(preference_key(id_, preference), time, stated)
        return None

    def _add(self, key: str, time: str, observation: Observation) -> None:
        """An error is added as soon as it is seen, since the file may end there, and again with its fix."""
        observation.key = key
        observation.session = self._transcript.session
        observation.timestamp = moment(time)
        if earlier := self._added.get(key):
            self._reading.observations.remove(earlier)
            self._reading.ignore("an error whose fix came later")
        self._added[key] = observation
        self._reading.add(observation)

    def _make_storable(self) -> None:
        """The state goes into the database, so it keeps no secret and no whole prompt."""
        for call in self._transcript.calls.values():
            call["command"] = storable(call["command"])
        for queued in self._state.get("queued", ()):
            queued["text"] = _lesson_in(typed_text(queued["text"]))
        self._state["commands"] = self._incidents.saved()


def _lesson_in(typed: str) -> str:
    preference = preference_in(typed)
    if preference is None:
        return ""
    return safe(typed) if len(typed) <= LONGEST_LESSON else preference.text
