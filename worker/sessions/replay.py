"""What gates would have done to the commands in a project's past sessions."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from engrain.core.errors import EngrainError
from engrain.core.gates import matches, stops, sure_text
from engrain.core.model import Gate, Project, Replay
from engrain.core.scrub import safe_line
from engrain.core.shell import simple_commands, unquoted, without_documents
from engrain.core.source import Line, Reading, Source
from engrain.core.text import clip
from engrain.db.cursors import Cursor
from engrain.worker.ingest.stretches import stretches
from engrain.worker.sessions.events import Command, ToolUse
from engrain.worker.sessions.failures import diagnose, hides_failure
from engrain.worker.sessions.just_read import JUST_READ
from engrain.worker.sessions.mining import TranscriptSource
from engrain.worker.sessions.transcript import Reader, Transcript

_MOST_EXAMPLES = 3

FailedSo = Callable[[Command], bool]


def has_failed(command: Command) -> bool:
    """A pipe may hide the exit status, but not the error."""
    return command.failed or diagnose(command.line, command.output, False) is not None


@dataclass
class _Tally:
    gate: Gate
    failed_so: FailedSo
    cues: list[str]  # A line that holds none of these need not be parsed.
    checked: bool = False  # Its `unless_ran` has succeeded since the last edit.
    stopped: int = 0
    failed: int = 0
    sessions: set[str] = field(default_factory=set)
    others: dict[str, None] = field(default_factory=dict)


def replay(
    project: Project, sources: Iterable[Source], gates: Sequence[tuple[Gate, FailedSo]], excerpt_chars: int
) -> list[Gate]:
    """Each gate with its replay, from one pass over the transcripts among `sources`."""
    tallies = [
        _Tally(gate, failed_so, [sure_text(p) for p in (gate.on, gate.unless_ran) if p])
        for gate, failed_so in gates
    ]
    seen: set[str] = set()  # A resumed session copies the commands of the one before.
    wants_edits = any(gate.unless_ran for gate, _ in gates)
    for source in sources if tallies else ():
        if isinstance(source, TranscriptSource):
            replaying = replace(source, read_lines=partial(_read, source.reader, wants_edits, tallies, seen))
            for path in source.find(project):
                _edited(tallies)
                if not wants_edits and (kept := JUST_READ.commands(project, path)) is not None:
                    for command, session in kept:
                        _ran(tallies, seen, command, session)
                    continue
                start = Cursor(project.id, source.name, str(path))
                with suppress(OSError, EngrainError):  # Ingest reports what cannot be read.
                    for _ in stretches(project, replaying, start, once=True):
                        pass
    return [replace(t.gate, replay=_result(t, len(seen), excerpt_chars)) for t in tallies]


def _read(
    reader: Reader,
    wants_edits: bool,
    tallies: list[_Tally],
    seen: set[str],
    lines: Sequence[Line],
    reading: Reading,
) -> None:
    transcript = Transcript(reader, reading)
    transcript.wants_edits = wants_edits
    for events in transcript.events(lines):
        for event in events:
            if isinstance(event, Command):
                _ran(tallies, seen, event, transcript.session)
            elif isinstance(event, ToolUse) and event.edits:
                _edited(tallies)


def _edited(tallies: list[_Tally]) -> None:
    for tally in tallies:
        tally.checked = False


def _ran(tallies: list[_Tally], seen: set[str], command: Command, session: str) -> None:
    is_new = command.id not in seen
    seen.add(command.id)
    text = unquoted(command.line)
    concerned = [tally for tally in tallies if any(map(text.__contains__, tally.cues))]
    line = simple_commands(command.line) if concerned else []
    for tally in concerned:
        gate = tally.gate
        if is_new and not tally.checked and stops(gate.on, gate.unless_ran, line):
            tally.stopped += 1
            tally.sessions.add(session)
            if tally.failed_so(command):
                tally.failed += 1
            elif len(tally.others) < _MOST_EXAMPLES:
                tally.others[command.line] = None
        if gate.unless_ran and any(matches(gate.unless_ran, step) for step in line):
            tally.checked |= not (command.failed or hides_failure(command.line, command.output))


def _result(tally: _Tally, commands: int, excerpt_chars: int) -> Replay:
    others = tuple(clip(safe_line(without_documents(line)), excerpt_chars) for line in tally.others)
    return Replay(commands, tally.stopped, tally.failed, len(tally.sessions), others)
