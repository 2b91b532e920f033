"""The digest: what a model is shown of a session. It is built when it is sent, and never stored.

It holds what the person typed, what the agent had just said, and each failed call with what came next.
It holds no file contents, no successful output, no secret and no path outside the project but from `~`.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import chain
from pathlib import Path

from engrain.core.markdown import without_code
from engrain.core.model import Project
from engrain.core.redact import REDACTED, answered_secrets
from engrain.core.scrub import safe
from engrain.core.shell import steps, without_documents
from engrain.core.source import Line, Reading, own_key
from engrain.core.text import digest, one_line, without_controls
from engrain.db.cursors import Cursor
from engrain.worker.ingest.stretches import stretches
from engrain.worker.sessions.events import Command, Event, Prompt, Rejection, Reply, ToolError, ToolUse
from engrain.worker.sessions.failures import complaints
from engrain.worker.sessions.incidents import Incidents
from engrain.worker.sessions.mining import TranscriptSource, preference_key
from engrain.worker.sessions.preferences import preference_in
from engrain.worker.sessions.transcript import Transcript, moment

# The characters kept at the start and at the end of each kind of text.
_TYPED = (600, 200)
_SAID = (90, 130)
_CALL = (130, 40)
_ERROR = (170, 90)
_TOOL_ERROR = (110, 0)
_AFTERTHOUGHT = (110, 0)
_FURTHEST_FIX = 8  # Commands after a failure.
_MOST_ALIKE = 3  # In one session, an agent that is stuck teaches no more by failing again.
_AGREEING = "y|yes|yep|yeah|ok|okay|sure|go on|go ahead|go|do it|continue|proceed|please|thanks|[1-9]"
_ASSENT = re.compile(rf"(?i)(?>\W*+(?:{_AGREEING})\b)*+\W*+")
_HOME = r"(?<![\w.~-])/(?:home|Users)/[\w.-]+"
_TO_FILE = r"[ \t]*+(?:\|[^;&|>\n]{0,200}?){0,3}?(?:\btee\b|(?<!2)&?>++(?! ?(?:&|/dev/)))"
_WRITES = re.compile(rf"(?P<group>[;\s]*+(?:[)}}]|done\b))?{_TO_FILE}")


@dataclass
class DigestLine:
    """One turn of the person's, or one failed call."""

    mark: str  # The same in every copy of the session.
    session: str
    time: datetime | None
    source: str
    origin: str
    shown: dict[str, str] = field(default_factory=dict)  # All that a model sees of it.
    mined: str = ""  # The key of the observation that the offline miner makes of it, if it makes one.

    @property
    def is_typed(self) -> bool:
        return "person" in self.shown


def digest_file(project: Project, source: TranscriptSource, path: Path) -> list[DigestLine]:
    digester = _Digester(project, source, path)
    start = Cursor(project.id, source.name, str(path))
    for _ in stretches(project, replace(source, read_lines=digester.read), start):
        pass
    return digester.lines


@dataclass
class _Unfixed:
    line: DigestLine
    programs: set[str]
    commands_since: int = 0


class _Digester:
    def __init__(self, project: Project, source: TranscriptSource, path: Path) -> None:
        self.lines: list[DigestLine] = []
        self._source, self._path, self._session = source, path, ""
        roots = "|".join(re.escape(str(root)) for root in sorted(project.roots, reverse=True))
        self._project_path = re.compile(rf"({roots})(/(?=[^\s/'\"`;&|),])|(?>[.@+~]?[\w-])*+)")
        self._home = re.compile(rf"{re.escape(str(Path.home()))}(?![\w-])|{_HOME}")
        self._said = self._asked = self._last_call = self._stopped = ""
        self._secrets: set[str] = set()
        self._incidents = Incidents({})
        self._failures: dict[str, DigestLine] = {}
        self._unfixed: list[_Unfixed] = []
        self._alike: Counter[str] = Counter()

    def read(self, lines: Sequence[Line], reading: Reading) -> None:
        transcript = Transcript(self._source.reader, reading, in_full=True)
        for events in transcript.events(lines):
            self._session = transcript.session
            for event in events:
                self._take(event)

    def _take(self, event: Event) -> None:
        match event:
            case Reply(text):
                self._said = self._asked = without_code(text)
                for unfixed in self._awaiting_next():
                    unfixed.line.shown.setdefault("agent", self._cut(self._said, _AFTERTHOUGHT))
            case Prompt(scripted=False):
                self._typed(event, event.text)
            case Rejection():
                self._stopped = event.call or self._stopped or self._last_call
                self._typed(event, event.feedback)
            case Command():
                self._ran(event)
            case ToolUse(call, edits):
                self._last_call = call
                if edits:
                    self._incidents.edited()
                for unfixed in self._awaiting_next():
                    if edits or not unfixed.programs:
                        unfixed.line.shown["next"] = self._cut(call, _CALL)
            case ToolError():
                # Past its first line, an error quotes the file that the tool was given.
                self._failed(event, event.call, self._cut(event.error.partition("\n")[0], _TOOL_ERROR), set())

    def _typed(self, event: Prompt | Rejection, text: str) -> None:
        if not text:
            return
        if not _ASSENT.fullmatch(text):
            secrets = answered_secrets(self._asked, without_controls(text))
            # The agent goes on to use them. A plain word or a short number has other meanings there.
            self._secrets.update(secret for secret in secrets if len(secret) > 5 and not secret.isalpha())
            shown = {
                "agent": self._cut(self._said, _SAID),
                "stopped": self._cut(_without_contents(self._stopped), _CALL),
                "person": self._cut(text, _TYPED, secrets),
            }
            line = self._add(f"{event.id} {text}", event.time, shown)
            if preference := preference_in(text, correcting=isinstance(event, Rejection)):
                line.mined = preference_key(event.id, preference)
        self._said = self._stopped = ""
        self._unfixed = []

    def _ran(self, command: Command) -> None:
        self._last_call = command.line
        # Redacted before lines are picked out, since a secret's name may stand on the line above it.
        output = safe(command.output) if command.failed else command.output
        error = " | ".join(complaints(command.line, output, command.failed))
        failed = command.failed or bool(error)
        programs = _programs(command.line) if failed or self._unfixed else set()
        self._follow(command.line, programs, failed)
        if error or (failed and programs):  # A search that finds nothing is no failure.
            self._failed(command, command.line, self._cut(error, _ERROR), programs)
        for incident in self._incidents.ran(command):
            if line := self._failures.get(incident.id.rpartition(" ")[0]):
                line.mined = own_key(incident.id)

    def _follow(self, command: str, programs: set[str], failed: bool) -> None:
        """Note what came next after each failure, and the first success of the same program."""
        for unfixed in list(self._unfixed):
            shown, unfixed.commands_since = unfixed.line.shown, unfixed.commands_since + 1
            is_retry = not failed and bool(programs & unfixed.programs)
            if is_retry:
                shown["worked"] = self._cut(_without_contents(command), _CALL)
            elif "next" not in shown:
                shown["next_failed" if failed else "next"] = self._cut(_without_contents(command), _CALL)
            if is_retry or failed or unfixed.commands_since == _FURTHEST_FIX:
                self._unfixed.remove(unfixed)

    def _failed(self, event: Command | ToolError, call: str, error: str, programs: set[str]) -> None:
        self._alike[kind := f"{call.partition(' ')[0]} {error}"] += 1
        if self._alike[kind] <= _MOST_ALIKE:
            shown = {"failed": self._cut(_without_contents(call), _CALL), "error": error}
            line = self._failures[event.id] = self._add(event.id, event.time, shown)
            self._unfixed.append(_Unfixed(line, programs))

    def _awaiting_next(self) -> list[_Unfixed]:
        return [unfixed for unfixed in self._unfixed if "next" not in unfixed.line.shown]

    def _add(self, id_: str, time: str, shown: dict[str, str]) -> DigestLine:
        filled = {name: text for name, text in shown.items() if text}
        place = self._source.name, str(self._path)
        self.lines.append(DigestLine(digest(id_, 16), self._session, moment(time), *place, filled))
        return self.lines[-1]

    def _cut(self, text: str, keep: tuple[int, int], secrets: Sequence[str] = ()) -> str:
        """Redacted before it is cut, so that no secret is cut in two."""
        text = safe(text)
        for secret in sorted({*secrets, *self._secrets}, key=len, reverse=True):
            text = text.replace(secret, REDACTED)
        relative = self._project_path.sub(_relative, text)
        text, (start, end) = one_line(self._home.sub("~", relative)), keep
        return text if len(text) <= start + end + 3 else f"{text[:start]} … {text[len(text) - end :]}".strip()


def _relative(path: re.Match[str]) -> str:
    """The project's root is `.`. A longer name is a folder beside it, such as a worktree."""
    root, rest = path.groups()
    before = path.string[path.start() - 1 : path.start()]
    joins = before == "/" or before.isalnum()  # As after `file://` or `-I`.
    return {"/": "./" if joins else "", "": "."}.get(rest, f"../{Path(root).name}{rest}")


def _without_contents(command: str) -> str:
    """Without here-documents, and without what `echo` or `printf` writes to a file."""
    command, at = without_documents(command).replace("\\\n", ""), 0
    printed: list[tuple[int, int]] = []  # By steps in a row, which may share one redirection.
    cuts = [0]
    for step in steps(command):
        ends = [at := command.find(word, at) + len(word) for word in step.words]
        call = step.call[step.program == "sudo" :]
        if call[:1] not in (("echo",), ("printf",)):
            printed = []
            continue
        printed += [(ends[-len(call)], at)] if call[1:] else []
        if writes := _WRITES.match(command, at):
            cuts += chain(*(printed if writes["group"] else printed[-1:]))
            printed = []
    return " …".join(command[start:end] for start, end in zip(cuts[::2], [*cuts[1::2], None], strict=True))


def _programs(command: str) -> set[str]:
    return {step.program for step in steps(command) if not step.only_looks}
