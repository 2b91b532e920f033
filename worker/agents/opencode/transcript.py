"""OpenCode: the rows of its SQLite database, which `store` hands over as lines."""

import os
import re
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from engrain.core.model import Project
from engrain.core.scrub import safe
from engrain.core.source import Affected
from engrain.worker.agents import opencode
from engrain.worker.agents.opencode import commands, database, store
from engrain.worker.agents.opencode.hook import EDITORS, SHELL
from engrain.worker.sessions import files
from engrain.worker.sessions.authors import typed_text
from engrain.worker.sessions.events import Event, Rejection, Reply, ToolError, ToolUse, finished
from engrain.worker.sessions.mining import transcript_source
from engrain.worker.sessions.starts import Start
from engrain.worker.sessions.transcript import (
    CANCELLED,
    MACHINE_TEXT,
    NOT_NEEDED,
    OTHER_PROJECT,
    UNKNOWN,
    Reader,
    Record,
    Taken,
    Transcript,
    string,
    tool_call,
)

_REJECTION = "The user rejected permission"
_FEEDBACK = "with the following feedback: "
_ABORTED = ("Tool execution aborted", "User aborted the command")
_ARGUMENT = re.compile(r'"(?>\\"|[^"])*+"')  # As `opencode run` stores one of several words.
_OTHER_PARTS = ("file", "agent", "subtask", "compaction", "retry")


def find(project: Project) -> list[Path]:
    owns = files.owner_test(project)
    return [Path(session.path) for session in store.sessions() if not session.folder or owns(session.folder)]


def folders(project: Project) -> list[Path]:
    others = (os.path.dirname(os.path.realpath(path)) for path in database.paths())
    return list(map(Path, dict.fromkeys([opencode.data_folder(), *others])))


def affected(project: Project, path: Path) -> Affected | None:
    """The database's folder holds much else, and its index changes whenever anyone reads."""
    written = os.path.realpath(path).removesuffix("-wal")
    found, owns = [], files.owner_test(project)
    for file in (file for file in database.paths() if os.path.realpath(file) == written):
        if (latest := store.latest_sessions(file)) is None:
            return None
        found += [session.path for session in latest if not session.folder or owns(session.folder)]
    return Affected(found)


def starts() -> list[Start]:
    main = (session for session in store.sessions() if not session.parent)
    return [Start(session.folder) if session.folder else Start("", file=session.path) for session in main]


def _matters(line: bytes, transcript: Transcript) -> bool:
    """The store has left out what never does."""
    return True


def _take(record: Record, transcript: Transcript) -> Taken:
    if "session" in record:
        transcript.enter(record["session"], main=record["main"], folder=record["cwd"])
        transcript.state.update(headless=record["headless"], cwd=record["cwd"])
        return
    part, time = record["part"], datetime.fromtimestamp(record["time"] / 1000, UTC).isoformat()
    # A fork's copy of a message has a new id, but keeps its time.
    if part["type"] == "tool":
        yield _tool(part, f"{record['time']} {part.get('callID')}", time, transcript)
    elif part["type"] != "text":
        yield NOT_NEEDED if part["type"] in _OTHER_PARTS else UNKNOWN
    elif part.get("synthetic") or part.get("ignored") or record["summary"]:
        yield MACHINE_TEXT
    elif record["role"] == "user":
        yield _prompt(string(part["text"]), str(record["time"]), time, transcript)
    elif record["role"] == "assistant":
        yield Reply(part["text"]) if string(part["text"]).strip() else NOT_NEEDED
    else:
        yield UNKNOWN


def _prompt(text: str, id_: str, time: str, transcript: Transcript) -> Event | str:
    if is_argument := bool(_ARGUMENT.fullmatch(text)):
        text = text[1:-1].replace('\\"', '"')
    headless = is_argument or transcript.state["headless"]  # A fork loses the session's mark.
    return transcript.prompt(id_, commands.as_typed(text, _templates(transcript)), time, headless=headless)


@lru_cache(maxsize=1)
def _templates(transcript: Transcript) -> list[commands.Template]:
    return commands.templates(transcript.state["cwd"])


def _tool(part: Record, id_: str, time: str, transcript: Transcript) -> Event | str:
    tool, state = string(part["tool"]), part["state"]
    arguments = state.get("input") or {}
    is_command = tool == SHELL and isinstance(arguments.get("command"), str)
    named = arguments["command"] if is_command else tool_call(tool, arguments)
    if state["status"] == "error":
        error = string(state["error"]).removeprefix("Error: ")
        if error.startswith(_REJECTION):
            return Rejection(id_, time, named, typed_text(error.partition(_FEEDBACK)[2]))
        return Rejection(id_, time, named) if error in _ABORTED else ToolError(id_, time, named, error)
    if not is_command:
        return ToolUse(named, edits=tool in EDITORS)
    details, folder = state.get("metadata") or {}, string(arguments.get("workdir") or "")
    if "exit" not in details:
        return "a command that the person ran"
    if details["exit"] is None:
        return Rejection(id_, time, named) if _ABORTED[1] in str(state.get("output"))[-200:] else CANCELLED
    if os.path.isabs(folder) and not transcript.owns(folder):
        return OTHER_PROJECT
    # `state.output` also holds what hooks have added.
    output = string(details.get("output", state.get("output")))
    place = os.path.normpath(os.path.join(transcript.state["cwd"], folder))
    return finished(id_, time, named, output, int(details["exit"]), safe(place))


SOURCE = transcript_source(
    "opencode",
    Reader("OpenCode", _matters, _take),
    find,
    folders,
    starts,
    affected=affected,
    as_lines=store.as_lines,
    statuses=store.statuses,
)
